"""Mending the ordinary faults in a recording's fixes and readings."""

from trodden._core.clean import cleaned

__all__ = ["cleaned"]
