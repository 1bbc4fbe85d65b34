"""Holds files to a budget and to a baseline."""
