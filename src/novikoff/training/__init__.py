"""How learners are trained: checked input, settings, runners, stopping and checkpoints."""
