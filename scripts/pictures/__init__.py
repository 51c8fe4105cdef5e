"""Draws the manual's pictures: `python -m scripts.pictures.NAME`."""
