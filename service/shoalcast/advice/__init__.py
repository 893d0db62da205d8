"""Runs, their grounds, the rules that they follow, and the files made from them."""
