"""Closed and licence areas, from a user's file."""
