"""Reading a PyTorch module as a plain network: traced, vetted, then rewritten."""
