"""Shoalcast: tomorrow's high-catch fishing grounds."""
