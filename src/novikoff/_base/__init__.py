"""What every layer shares: errors, budgets, threads, atomic writes and wording."""
