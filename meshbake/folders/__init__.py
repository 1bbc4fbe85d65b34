"""Bakes many files: on all cores or any executor, with a cache, or again on every save."""
