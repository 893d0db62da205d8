"""Deciding what to tell the fleet and the operators, and getting it to them."""
