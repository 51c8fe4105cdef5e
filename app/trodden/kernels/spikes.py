"""The indices of the fixes that leap away from a track and back."""

from trodden._core.spikes import spikes

__all__ = ["spikes"]
