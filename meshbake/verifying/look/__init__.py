"""Measures how far two paired elements differ in normals, attributes, colours and texels."""
