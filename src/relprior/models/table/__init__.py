"""The classifier of any table, which finds for itself which columns to compare."""
