"""Findings put into words and pages."""
