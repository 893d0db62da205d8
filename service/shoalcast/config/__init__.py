"""Typed settings, read from shoalcast.toml."""
