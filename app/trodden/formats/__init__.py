"""Bytes to tracks and back, one file per format."""
