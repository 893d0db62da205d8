"""Making, saving and serving habitat maps."""
