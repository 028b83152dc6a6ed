"""Hands a certificate and the user's rows to the checker."""
