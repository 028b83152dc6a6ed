"""The update rules, and the loop of epochs."""
