"""Plane geometry that several methods share."""
