"""Decides which rows share a draw, and whether by merging or by instancing."""
