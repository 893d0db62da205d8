"""The HTTP API and the web map."""
