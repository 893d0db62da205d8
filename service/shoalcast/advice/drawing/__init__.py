"""From a run's maps to its grounds."""
