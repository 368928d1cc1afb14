"""A model of sequences of any items, which expects what has happened to happen again."""
