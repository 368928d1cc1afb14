"""The parts of `sequences.py`, with their data and their peers."""
