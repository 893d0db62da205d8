"""A habitat's report."""
