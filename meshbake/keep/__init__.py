"""Finds what a game relies on, which must survive the bake."""
