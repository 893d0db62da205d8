"""How the published forecasts turned out."""
