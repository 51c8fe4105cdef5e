"""Suggested segments: the stretches and climbs that are travelled most."""

from trodden.analysis.suggestions.paths import Path, paths_of
from trodden.analysis.suggestions.search import MIN_VOTERS, Search

__all__ = ["MIN_VOTERS", "Path", "Search", "paths_of"]
