"""Stored model versions, and which one is live."""
