"""Grids, variables, times and window arithmetic. No input or output."""
