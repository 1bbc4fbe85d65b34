"""The ways to store geometry."""
