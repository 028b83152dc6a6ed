"""Questions about a table, each answered by a function that returns a frozen result."""
