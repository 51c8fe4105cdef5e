"""Segments, and the efforts on them."""
