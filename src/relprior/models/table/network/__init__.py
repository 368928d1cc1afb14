"""The networks of a table model: their units, their training and the choice of strength."""
