"""Testing a model against baselines, and against the live one. Pure."""
