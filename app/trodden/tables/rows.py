"""A table in pieces. `local.py` keeps them on this machine, and `cluster.py` in Dask."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any, Self

import pyarrow as pa

from trodden.tables.groups import Step
from trodden.tables.paths import Remote


class Rows(ABC):
    """A "value" is known at once on one machine, and is a promise in Dask."""

    schema: pa.Schema

    @abstractmethod
    def select(self, titles: Sequence[str]) -> Self:
        """Only these columns are read."""

    @abstractmethod
    def value(self, function: Callable[..., Any], *args: Any) -> Any:
        """The function's result, which is made once and reaches each worker once."""

    @abstractmethod
    def union(self, function: Callable[[pa.Table], frozenset[str]]) -> Any:
        """The value of what the function finds in all the pieces."""

    @abstractmethod
    def merged(self) -> Self:
        """As one piece."""

    @abstractmethod
    def map(self, schema: pa.Schema, function: Callable[..., pa.Table], *values: Any) -> Self:
        """Each piece through the function."""

    @abstractmethod
    def plus(self, table: Any) -> Self:
        """With the rows of a value, which is a table of the same schema."""

    @abstractmethod
    def grouped(self, step: Step, shared: Any, wanted: Collection[str]) -> dict[str, Self]:
        """The `wanted` tables of a step, which is given the value `shared`."""

    @abstractmethod
    def frame(self, finish: Callable[[pa.Table], Any], order: Sequence[str]) -> Any:
        """As a DataFrame. On one machine, its rows are in the order of the columns `order`."""

    @abstractmethod
    def beside(self, outputs: Sequence[tuple[Self, Remote]]) -> pa.Table:
        """All the rows, from one run that also writes some others as Parquet."""
