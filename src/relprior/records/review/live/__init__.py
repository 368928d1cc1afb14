"""The review page that can be answered: a small server on this machine, and what it shows."""
