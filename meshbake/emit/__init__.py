"""From a scene and its plan to the output document."""
