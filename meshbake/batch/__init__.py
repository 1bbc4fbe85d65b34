"""Decides what is merged, instanced or left, and builds the output document."""
