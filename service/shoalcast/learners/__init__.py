"""Learners, tree arrays, the catch memory and scores. Pure."""
