"""OBJ, STL and PLY files as Documents."""

CONVERTED_SUFFIXES = (".obj", ".ply", ".stl")
