"""Rows that are read in blocks: large files, folders and Dask."""
