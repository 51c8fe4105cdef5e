"""Repairing one segment, or many unattended."""
