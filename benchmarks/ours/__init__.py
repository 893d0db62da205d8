"""Our side of each case. Nothing here imports a peer's libraries, which would count in our memory."""
