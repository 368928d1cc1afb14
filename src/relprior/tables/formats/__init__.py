"""One reader for each format of table file. `tables/reading.py` chooses among them."""
