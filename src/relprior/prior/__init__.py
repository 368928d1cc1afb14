"""The priors as mathematics, in NumPy: what every trainer and PyTorch layer reads."""
