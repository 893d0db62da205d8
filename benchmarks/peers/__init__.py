"""The peer's side of each case. Nothing here imports Shoalcast, which would count in the peer's memory."""
