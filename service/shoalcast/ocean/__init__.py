"""A region's ocean: its sources, the store of fields, and ingest."""
