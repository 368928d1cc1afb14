"""A page on what a table model found."""
