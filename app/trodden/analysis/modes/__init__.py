"""Trips, legs and their transport modes, learnt without true labels."""
