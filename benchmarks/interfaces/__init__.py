"""Timing every command and route as users call them."""
