"""The one way to the disk: what an output may replace, and writing it whole or not at all."""
