"""How each recurring step last went."""
