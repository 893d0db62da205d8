"""A report as one page, from a template."""
