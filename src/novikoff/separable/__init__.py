"""Is the data linearly separable? The verdict, its proof, and what follows from it."""
