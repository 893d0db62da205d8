"""The catch memory: a Gaussian process over past catches."""
