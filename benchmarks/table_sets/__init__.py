"""The parts of `tables.py` and `table_speed.py`: the tables, and the models that meet on them."""
