"""OBJ, STL and PLY, parsed by trimesh and brought into a Document."""
