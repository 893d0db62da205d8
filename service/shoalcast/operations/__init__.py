"""Running the service. Work that joins several rooms in one transaction is here."""
