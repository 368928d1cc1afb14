"""Finding the conditions that a table's label turns on."""
