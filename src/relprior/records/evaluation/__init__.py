"""How accurate a result is: measured against the truth, or estimated from a random sample."""
