"""The same questions for a model with factors, whose columns stay sparse."""
