"""Whether a regression has a finite estimate, and the estimates that it does have."""
