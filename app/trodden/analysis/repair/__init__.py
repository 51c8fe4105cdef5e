"""Segment repair: draw candidate lines from some passes, and test them on the others."""

from trodden.analysis.repair.average import average
from trodden.analysis.repair.changes import offsets_along
from trodden.analysis.repair.drafts import Road
from trodden.analysis.repair.method import repair
from trodden.analysis.repair.passes import MAX_PASSES
from trodden.analysis.repair.verdict import control_false_discoveries

__all__ = ["MAX_PASSES", "Road", "average", "control_false_discoveries", "offsets_along", "repair"]
