"""Searching and clustering series."""
