"""The passes that change the picture on request. Each notes what it took."""
