"""From matching pairs to the things that the records stand for."""
