"""What can be fitted, given the separation. statsmodels and firthmodels do all the fitting."""
