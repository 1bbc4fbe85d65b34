"""Work on a whole project: folders with their cache, watching, quality tiers and a first config."""
