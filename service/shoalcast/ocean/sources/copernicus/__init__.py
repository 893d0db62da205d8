"""Copernicus Marine, through its own client."""
