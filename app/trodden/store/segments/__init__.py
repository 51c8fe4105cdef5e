"""Segments, their efforts and their repairs."""
