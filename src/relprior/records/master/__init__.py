"""The master list: one best record for each entity."""
