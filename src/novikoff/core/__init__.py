"""What every subject shares: rows and their constraints, budgets, errors and the compiler."""
