"""Where ocean fields come from."""
