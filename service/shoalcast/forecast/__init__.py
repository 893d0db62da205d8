"""Features, recipes and models. Only `registry` touches the database."""
