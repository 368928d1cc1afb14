"""The matcher of model files in format 1, which must go on deciding as it did."""
