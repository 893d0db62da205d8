"""One schema for SQLite and PostGIS. Everything that differs between them is here."""
