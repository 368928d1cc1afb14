"""`relprior predict`: its options, and one file for each kind of answer that it adds."""
