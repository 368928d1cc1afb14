"""Training a network under a prior: the settings, the choice of strength, and three trainers."""
