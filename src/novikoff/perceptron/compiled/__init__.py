"""The rules' inner loops."""
