"""Whether the inputs and maps are like those of training."""
