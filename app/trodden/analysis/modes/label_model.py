"""The generative model, which weighs the votes without seeing one true label.

With the probability of its skill a function knows, and its vote follows the true mode; otherwise
it guesses. How often functions agree tells their skills. Agreement beyond what the true mode
explains is dependence, and functions that depend on each other share one voice.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from trodden.analysis.modes.travellers import PRIOR
from trodden.analysis.modes.votes import ALLOWS, Votes
from trodden.domain.arrays import Bools, Floats, Ints

# A function's stated skill counts as this many legs, so that a few odd ones cannot overturn it. A
# high one counts as more: as the legs on which it would have guessed this often.
STATED_LEGS = 20
STATED_GUESSES = 4
MOST_ROUNDS = 100
SETTLED = 1e-3


@dataclass(frozen=True, eq=False)
class LabelModel:
    """Each array has a row for each function. `dependence` is 1 between copies, else down to 0."""

    skill: Floats
    dependence: Floats

    @classmethod
    def untrained(cls, skill: Floats) -> Self:
        return cls(skill, np.eye(len(skill)))

    def fitted(self, votes: Votes, known: Floats | float, witnesses: Bools) -> Self:
        """By expectation-maximisation from these skills. `known` is 0 for modes a leg is not.

        Only the `witnesses` are weighed anew. The others all read the same fixes, so that their
        agreement with each other shows nothing.
        """
        sets = votes.allowed * witnesses
        model, voted = self, sets > 0
        stated = np.maximum(STATED_LEGS, STATED_GUESSES / (1 - self.skill))
        for _ in range(MOST_ROUNDS):
            modes = normalised(model.probabilities(votes) * known)
            knowing = model.skill[:, None] * votes.lifts
            knew = np.einsum("njy,ny->nj", knowing / (knowing + 1 - model.skill[:, None]), modes)
            skill = ((knew * voted).sum(axis=0) + stated * self.skill) / (
                voted.sum(axis=0) + stated
            )
            settled = np.abs(skill - model.skill).max() < SETTLED
            model = replace(model, skill=skill, dependence=_dependence(sets, modes))
            if settled:
                break
        return model

    @cached_property
    def _is_independent(self) -> bool:
        return int(np.count_nonzero(self.dependence)) == len(self.skill)

    @cached_property
    def _chances(self) -> tuple[Floats, Floats]:
        """That each function knows, and that it guesses. With a column for each mode, for speed."""
        knowing = self.skill[:, None].repeat(len(PRIOR), axis=1)
        return knowing, 1 - knowing

    def factors(self, votes: Votes) -> Floats:
        """By which each function's vote multiplies the probability of each mode, for each leg."""
        knowing, guessing = self._chances
        factors: Floats = votes.lifts * knowing
        factors += guessing
        if self._is_independent:
            return factors
        alike = votes.allowed[:, :, None] == votes.allowed[:, None, :]
        shared: Floats = factors ** (1 / (alike * self.dependence).sum(axis=2, keepdims=True))
        return shared

    def probabilities(self, votes: Votes) -> Floats:
        """Of each mode, for each leg."""
        return normalised(PRIOR * self.factors(votes).prod(axis=1))


def majority(votes: Votes) -> Floats:
    """The share of the votes that allow each mode, with ties going to the commoner mode."""
    return normalised(ALLOWS[votes.allowed].sum(axis=1) + PRIOR)


def normalised(scores: Floats) -> Floats:
    """Each row as shares of its sum, none of which is zero or less."""
    positive = np.maximum(scores, 1e-100)
    shares: Floats = positive / positive.sum(axis=1, keepdims=True)
    return shares


def _dependence(sets: Ints, modes: Floats) -> Floats:
    """Cohen's kappa between each two functions, where chance is taken within each mode."""
    agreed, by_chance = np.zeros((2, sets.shape[1], sets.shape[1]))
    for vote in np.unique(sets):
        cast = (sets == vote).astype(np.float64)
        tallies = modes.T @ cast
        agreed += cast.T @ cast
        by_chance += (tallies.T / modes.sum(axis=0)) @ tallies
    # Functions that have hardly voted agree by abstaining, which shows nothing.
    voted = (sets > 0).astype(np.float64)
    both_voted = voted.T @ voted >= STATED_LEGS
    kappa = 1 - (len(sets) - agreed) / np.maximum(len(sets) - by_chance, 1e-9)
    dependence: Floats = np.maximum(kappa.clip(0, 1) * both_voted, np.eye(len(kappa)))
    return dependence
