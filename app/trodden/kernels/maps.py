"""Tracing lines over a path network. `native/include/trodden/maps.hpp` describes the arrays."""

from trodden._core.maps import chains, course, trace

__all__ = ["chains", "course", "trace"]
