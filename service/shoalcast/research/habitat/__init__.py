"""Static maps of a species' probability of occurrence, from coarse labels and ocean fields."""
