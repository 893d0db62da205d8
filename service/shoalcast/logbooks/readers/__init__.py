"""From a logbook file, as people save it, to hauls."""
