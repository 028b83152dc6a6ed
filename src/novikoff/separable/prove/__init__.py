"""Verdicts and their witnesses, confirmed by rigorous bounds or exact arithmetic."""
