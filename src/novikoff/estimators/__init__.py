"""scikit-learn adapters over the solvers, and model files."""
