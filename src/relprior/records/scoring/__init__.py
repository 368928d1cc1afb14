"""From two records, or two groups of records, to the log-odds that they are one thing."""
