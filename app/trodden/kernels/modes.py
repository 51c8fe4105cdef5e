"""Steps between filtered fixes, stretches of steps, and the measures of a stretch.

Stretches and measures are arrays with the columns of their structs in `modes.hpp`.
"""

from trodden._core.modes import DEGREES_OF_FREEDOM, Timeline, Travellers

__all__ = ["DEGREES_OF_FREEDOM", "FOOT", "RIDE", "STAY", "Timeline", "Travellers"]

# The kinds of stretch.
STAY, FOOT, RIDE = range(3)
