"""Model files, and models that know the coding of their table."""
