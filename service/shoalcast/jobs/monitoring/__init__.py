"""Drift, the track record and metrics."""
