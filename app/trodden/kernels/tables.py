"""Putting a table's rows in order. `tables.hpp` explains both functions."""

from trodden._core.tables import grouped, in_time_order

__all__ = ["grouped", "in_time_order"]
