"""The features of a habitat model."""
