"""Taking in catch records."""
