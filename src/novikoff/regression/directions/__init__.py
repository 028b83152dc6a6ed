"""The directions in which a fit can run off, when every column is written out."""
