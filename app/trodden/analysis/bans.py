"""Turns an extract's turn restrictions and barriers into the turns that a network forbids."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from trodden.domain.arrays import Ints
from trodden.domain.networks import NO_ARC, Network, Restriction, Ways
from trodden.domain.profiles import PROFILES

# A restriction leads through a few edges. This bounds the search in one that is badly mapped.
MOST_TRIED_ARCS = 1000

# Arcs in the order of travel, of which the last may not follow the others.
Ban = tuple[int, ...]


def with_bans(network: Network, junction_nodes: Ints, ways: Ways) -> Network:
    finder = _Finder(network, junction_nodes)
    profiles_of: dict[Ban, int] = defaultdict(int)
    for rule in ways.restrictions:
        for ban in finder.through_ways(rule) if rule.via_ways else finder.through_node(rule):
            profiles_of[ban] |= _bits(rule.profiles)
    for barrier in ways.barriers:
        for ban in finder.across(barrier.node):
            profiles_of[ban] |= _bits(barrier.profiles)
    bans = sorted(profiles_of, key=lambda ban: ban[-2:])
    starts, approaches = [], [NO_ARC]
    for ban in bans:
        starts.append(len(approaches) if len(ban) > 2 else 0)
        approaches += [*ban[-3::-1], NO_ARC] if len(ban) > 2 else []
    return dataclasses.replace(
        network,
        banned_turns=np.array([ban[-2] << 32 | ban[-1] for ban in bans], np.uint64),
        banned_profiles=np.array([profiles_of[ban] for ban in bans], np.uint8),
        ban_starts=np.array(starts, np.uint32),
        ban_approaches=np.array(approaches, np.uint32),
    )


def _bits(profiles: tuple[str, ...]) -> int:
    return sum(1 << bit for bit, profile in enumerate(PROFILES) if profile in profiles)


class _Finder:
    def __init__(self, network: Network, junction_nodes: Ints) -> None:
        self.network, self.junction_nodes = network, junction_nodes
        self.edges_by_way = np.argsort(network.edge_ways, kind="stable")
        self.sorted_ways = network.edge_ways[self.edges_by_way]

    def across(self, node: int) -> list[Ban]:
        arcs = self._leaving(node)
        return [(back ^ 1, onward) for back in arcs for onward in arcs if onward != back]

    def through_node(self, rule: Restriction) -> Iterator[Ban]:
        arcs = self._leaving(rule.via_node)
        named = [arc for arc in arcs if self._way_of(arc) == rule.to_way]
        for back in (arc for arc in arcs if named and self._way_of(arc) == rule.from_way):
            for onward in (arc for arc in arcs if (arc in named) != rule.only):
                # From a way to itself, the rule is about turning round.
                if rule.only or rule.from_way != rule.to_way or onward == back:
                    yield back ^ 1, onward

    def through_ways(self, rule: Restriction) -> Iterator[Ban]:
        for path in self._paths(rule):
            if not rule.only:
                yield path
                continue
            for end in range(1, len(path)):
                others = set(self.network.arcs_after(path[end - 1])) - {path[end]}
                yield from ((*path[:end], other) for other in others)

    def _paths(self, rule: Restriction) -> Iterator[Ban]:
        """From the first way's last arc, through each way between, to the last way's first."""
        first, end = self.sorted_ways.searchsorted([rule.from_way, rule.from_way + 1])
        edges = self.edges_by_way[first:end].tolist()
        paths: list[Ban] = [(2 * edge + back,) for edge in edges for back in (0, 1)]
        for _ in range(MOST_TRIED_ARCS if paths else 0):
            path = paths.pop()
            is_through = {self._way_of(arc) for arc in path[1:]} == set(rule.via_ways)
            for arc in self.network.arcs_after(path[-1]):
                if is_through and self._way_of(arc) == rule.to_way:
                    yield (*path, arc)
                elif self._way_of(arc) in rule.via_ways and {arc, arc ^ 1}.isdisjoint(path):
                    paths.append((*path, arc))
            if not paths:
                return

    def _way_of(self, arc: int) -> int:
        return int(self.network.edge_ways[arc >> 1])

    def _leaving(self, node: int | None) -> list[int]:
        junction = int(self.junction_nodes.searchsorted(node or 0))
        if junction == len(self.junction_nodes) or self.junction_nodes[junction] != node:
            return []
        first, end = self.network.junction_starts[junction : junction + 2]
        arcs: list[int] = self.network.junction_arcs[first:end].tolist()
        return arcs
