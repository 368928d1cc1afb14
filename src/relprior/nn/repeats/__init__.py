"""The two-level prior tied along time: earlier steps vote for what came after them."""
