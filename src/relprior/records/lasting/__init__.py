"""Lasting ids: what an earlier file of clusters means for the tables as they are now."""
