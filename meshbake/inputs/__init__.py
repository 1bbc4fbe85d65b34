"""What the API takes as a scene, and how assets are found."""
