"""What runs in the browser, and the Python that hands it out."""
