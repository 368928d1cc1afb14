"""What a table model found, for people: ranked comparisons, a summary and a page."""
