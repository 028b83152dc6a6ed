"""A regression that the caller has already set up, or fitted, in statsmodels."""
