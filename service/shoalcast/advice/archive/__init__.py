"""Forecasts and runs, as they are stored."""
