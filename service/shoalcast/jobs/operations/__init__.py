"""Running the service: the daemon's rounds, checks, access and the database's upkeep."""
