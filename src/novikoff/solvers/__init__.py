"""Floating-point algorithms: rows in, a small result out. Nothing here decides a verdict."""
