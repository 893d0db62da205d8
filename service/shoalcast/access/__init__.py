"""Tokens: who may read which fisheries."""
