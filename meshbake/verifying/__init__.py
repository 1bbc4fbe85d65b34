"""Finds how two documents differ in what they draw. It shares only the glTF reader with the bake."""
