"""Loading a region's fields, and opening them for the models."""
