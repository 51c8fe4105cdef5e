"""Pushing the feed of changes to host apps."""
