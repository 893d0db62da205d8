"""The wiring: read, compute, check, write. Jobs are told the time and never ask the clock."""
