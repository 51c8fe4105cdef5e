"""Series with their names, which every error quotes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from trodden.analysis.series import Many, as_many, as_series, check_dims, check_finite, dims_of
from trodden.domain.arrays import Floats, Ints
from trodden.domain.errors import InvalidInput
from trodden.kernels.dtw import largest_magnitude

# Past this, sums of squares could overflow; below its inverse, they could vanish.
LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class Collection:
    """Each series has shape (n, d). They are one array if they are all of one length."""

    many: Many
    name: Callable[[int], str]

    @classmethod
    def of(cls, series: Iterable[ArrayLike], group: str) -> Self:
        return cls.named(as_many(series, group), lambda index: f"{group}[{index}]")

    @classmethod
    def one(cls, series: ArrayLike, name: str) -> Self:
        return cls.named([as_series(series, name)], lambda _: name)

    @classmethod
    def named(cls, many: Many, name: Callable[[int], str]) -> Self:
        if isinstance(many, list):
            for index, series in enumerate(many):
                if dims_of(series) != dims_of(many[0]):
                    check_dims(series, name(index), many[0], name(0))
            many = [series.reshape(len(series), -1) for series in many]
            if len({len(series) for series in many}) > 1:
                return cls(many, name)
            many = np.array(many)
        return cls(many.reshape(*many.shape[:2], -1), name)

    def __len__(self) -> int:
        return len(self.many)

    @property
    def dims(self) -> int:
        return dims_of(self.many[0])

    @cached_property
    def lengths(self) -> Ints:
        if isinstance(self.many, list):
            return np.array([len(series) for series in self.many])
        return np.full(len(self), self.many.shape[1])

    @cached_property
    def points(self) -> int:
        """In all the series."""
        return int(self.lengths.sum())

    @cached_property
    def largest(self) -> float:
        """The largest absolute value, or NaN if there is a gap."""
        return largest_magnitude(self.many)

    def take(self, indices: Ints) -> Self:
        many = self.many
        taken = [many[index] for index in indices] if isinstance(many, list) else many[indices]
        return self.named(taken, lambda index: self.name(int(indices[index])))

    def only(self, ascending: Ints) -> Self:
        """Like `take`, with no copy where all are kept."""
        return self if len(ascending) == len(self) else self.take(ascending)

    def block(self, user: str, like: "Collection | None" = None) -> Floats:
        """The one array of shape (series, n, d), for a user that needs equal lengths."""
        first = like or self
        if len(odd := np.flatnonzero(self.lengths != len(first.many[0]))):
            raise InvalidInput(
                f"{user} needs series of one length, but {self.name(odd[0])} has "
                f"{len(self.many[odd[0]])} points and {first.name(0)} has {len(first.many[0])}. "
                "Prepare them with resample."
            )
        return np.asarray(self.many)

    def mapped(self, step: Callable[[Floats], Floats]) -> Self:
        """After a step, which sees all series of one length at once, with their points last."""

        def apply(block: Floats) -> Floats:
            return np.ascontiguousarray(step(block.mT).mT)

        if not isinstance(self.many, list):
            return replace(self, many=apply(self.many))
        after = list(self.many)
        by_length = defaultdict(list)
        for index, series in enumerate(self.many):
            by_length[len(series)].append(index)
        for alike in by_length.values():
            block = apply(np.array([self.many[index] for index in alike]))
            for index, series in zip(alike, block, strict=True):
                after[index] = series
        return self.named(after, self.name)

    def check_values(self, *, gaps: bool = False) -> None:
        """Refuses infinite and huge values, and missing ones unless `gaps`."""
        if not self.largest <= LARGEST_VALUE:
            for index, series in enumerate(self.many):
                _check_series(series, self.name(index), gaps)


def plain(series: Floats) -> Floats:
    """A series as callers know it: of shape (n,) if it has one dimension."""
    return series[:, 0] if series.shape[1] == 1 else series


def _check_series(series: Floats, name: str, gaps: bool) -> None:
    if largest_magnitude([series]) <= LARGEST_VALUE:
        return
    missing = np.isnan(series)
    if missing.all(axis=0).any():
        raise InvalidInput(f"{name} has no values.")
    if missing.any() and not gaps:
        raise InvalidInput(
            f"{name} has a gap (a missing value) at position {np.argwhere(missing)[0, 0]}. "
            "Begin the preparation with fill_gaps."
        )
    known = np.where(missing, 0, series)
    check_finite(known, name)
    if np.abs(known).max() > LARGEST_VALUE:
        raise InvalidInput(f"{name} has a value beyond {LARGEST_VALUE:g}.")
