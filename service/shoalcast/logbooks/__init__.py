"""Catch records: reading logbooks, keeping them, and deciding when a haul may be shared."""
