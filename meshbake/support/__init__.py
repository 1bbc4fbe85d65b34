"""Plumbing that knows nothing of glTF."""
