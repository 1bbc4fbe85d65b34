"""Functions from scene to scene. None prunes or renumbers."""
