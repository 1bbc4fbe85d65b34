"""Compares the nodes, clips and data that a game relies on."""
