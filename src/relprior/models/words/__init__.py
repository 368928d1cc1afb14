"""Rules about which words of a row repeat, learned so that they hold for unseen words."""
