"""Self-contained HTML pages: one file a command."""
