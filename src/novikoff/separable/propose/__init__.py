"""Floating-point solvers: rows in, a small result out. Nothing here decides a verdict."""
