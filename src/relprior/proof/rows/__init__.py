"""Proving a rule about the raw rows of a domain, by branch and bound on a circuit."""
