"""Checks on fields, and the store of fields and rolling grids."""
