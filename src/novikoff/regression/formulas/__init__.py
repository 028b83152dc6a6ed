"""From a formula and its columns to a model matrix."""
