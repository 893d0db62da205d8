"""Catch records: reading logbooks and keeping them."""
