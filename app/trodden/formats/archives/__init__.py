"""Zips and gzips, and the exports that come in them."""
