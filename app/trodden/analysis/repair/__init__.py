"""Segment repair: redraw a line where the passes show it wrong, and test that on held-out ones.

`method.py` is the outline, and `parameters.py` has every number.
"""

from trodden.analysis.repair.average import average
from trodden.analysis.repair.comparison import Road
from trodden.analysis.repair.method import repair
from trodden.analysis.repair.parameters import DEFAULTS
from trodden.analysis.repair.splice import offsets_along
from trodden.analysis.repair.verdict import control_false_discoveries

__all__ = ["DEFAULTS", "Road", "average", "control_false_discoveries", "offsets_along", "repair"]
