"""The manual, run as a reader would run it."""
