"""Mending the ordinary dirt in a recording's fixes and readings."""

from trodden._core.clean import clean_fixes, clean_readings

__all__ = ["clean_fixes", "clean_readings"]
