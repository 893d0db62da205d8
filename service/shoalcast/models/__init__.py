"""Estimators for scientists' own programs, in scikit-learn's style. The manual documents this package."""
