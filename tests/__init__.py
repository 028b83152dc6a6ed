"""A package, so that Dask workers find these tests and not a stray `tests` among the libraries."""
