"""How each fishery's day ended. It tells the other rooms which days the service was watching."""
