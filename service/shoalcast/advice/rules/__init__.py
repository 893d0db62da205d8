"""Closures, licence areas and suspensions."""
