"""Model files, models that know the coding of their table, and the work of fit and predict."""
