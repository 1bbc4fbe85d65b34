"""Geometry as it is."""

from .codec import Codec


class Uncompressed(Codec):
    name = "none"
    rounds_vertices = False
