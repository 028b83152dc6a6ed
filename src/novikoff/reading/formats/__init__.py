"""Bytes and frames to typed columns: one file a format."""
