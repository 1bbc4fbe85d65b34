"""Counts what a file costs to draw, and explains it."""
