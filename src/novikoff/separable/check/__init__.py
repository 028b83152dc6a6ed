"""What `novikoff check` finds out about each class, and its words."""
