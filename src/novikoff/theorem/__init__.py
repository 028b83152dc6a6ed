"""The convergence theorem as a tool: its bounds, and runs traced step by step."""
