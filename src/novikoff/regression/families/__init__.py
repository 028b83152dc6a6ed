"""What each likelihood asks of a direction: one file a family."""
