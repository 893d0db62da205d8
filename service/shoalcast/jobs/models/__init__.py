"""Training, testing and choosing a fishery's models."""
