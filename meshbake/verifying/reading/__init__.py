"""Reads one file as an engine would draw it, with no code of the bake."""
