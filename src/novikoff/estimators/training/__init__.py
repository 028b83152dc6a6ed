"""What the learners share: checked input, settings, stopping and checkpoints."""
