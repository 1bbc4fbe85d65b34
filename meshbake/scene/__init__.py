"""From a Document to a Scene: the table of draws, and the stores that it points into."""
