"""Decides which rows share each draw, and whether they are merged, instanced or left on their nodes."""
