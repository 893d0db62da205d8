"""A seeded, simulated ocean and fleet, for the demo, tests and benchmarks."""
