"""Running pure tasks on this machine or a cluster."""
