"""Typed columns to coded ones: one path for files, frames, streams and formulas."""
