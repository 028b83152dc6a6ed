"""The fewest rows that must go for the data to be separable."""
