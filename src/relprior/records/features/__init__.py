"""From cells to features: what is compared, in what spelling, and which pairs."""
