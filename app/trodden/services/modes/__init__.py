"""Trips, legs and their transport modes."""
