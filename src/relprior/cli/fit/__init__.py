"""`relprior fit`: its options, and one file for each kind of model that it trains."""
