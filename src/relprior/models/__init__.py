"""What users fit, and what they do with it: verify, teach and export."""
