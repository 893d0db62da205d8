"""Figures and HTML, from results."""
