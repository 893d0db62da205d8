"""The archive of runs, and the files made from them."""
