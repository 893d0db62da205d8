"""A module of routes for each subject, each with a `router`."""
