"""Arrays in, named features out. No input or output."""
