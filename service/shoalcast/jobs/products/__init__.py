"""Reading what was advised, and keeping it under the current rules."""
