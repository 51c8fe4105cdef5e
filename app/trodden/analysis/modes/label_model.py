"""The generative model, which weighs the votes without seeing one true label.

A function votes on a share of the legs, its propensity. When it does, with the probability of its
skill it knows, and allows the true mode; otherwise it guesses. How often functions agree tells
their skills. Agreement beyond what the true mode explains is dependence, and functions that
depend on each other share one voice.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from trodden.analysis.modes.votes import ALLOWS
from trodden.domain.arrays import Floats, Ints

# Roughly the shares of a town's legs, in the order of MODES. Learning them too would let the
# model explain away a rare mode altogether.
PRIOR = np.array([0.3, 0.12, 0.34, 0.12, 0.12])
# The chance that each vote is right by luck. An abstention allows every mode.
LUCK = np.concatenate([[1], ALLOWS[1:] @ PRIOR])
# For each vote and mode, how much likelier one who knows is to cast it than one who guesses.
LIFT = np.vstack([np.ones(len(PRIOR)), ALLOWS[1:] / LUCK[1:, None]])

# A function's stated skill counts as this many legs, so that a few odd ones cannot overturn it.
STATED_LEGS = 20
MOST_ROUNDS = 200
SETTLED = 1e-4


@dataclass(frozen=True, eq=False)
class LabelModel:
    """Each array has a row for each function. `dependence` is 1 between copies, else down to 0."""

    skill: Floats
    propensity: Floats
    dependence: Floats

    @classmethod
    def untrained(cls, skill: Floats) -> Self:
        return cls(skill, np.zeros(len(skill)), np.eye(len(skill)))

    @classmethod
    def fit(cls, votes: Ints, stated_skill: Floats) -> Self:
        """Expectation-maximisation, over the distinct rows of votes and their counts."""
        rows, counts = np.unique(votes, axis=0, return_counts=True)
        voters = counts @ (rows > 0)
        model = replace(cls.untrained(stated_skill), propensity=voters / len(votes))
        for _ in range(MOST_ROUNDS):
            modes = model.probabilities(rows)
            knowing = model.skill[:, None] * LIFT[rows]
            knew = np.einsum("njy,ny->nj", knowing / (knowing + 1 - model.skill[:, None]), modes)
            skill = (counts @ (knew * (rows > 0)) + STATED_LEGS * stated_skill) / (
                voters + STATED_LEGS
            )
            settled = np.abs(skill - model.skill).max() < SETTLED
            model = replace(model, skill=skill, dependence=_dependence(rows, counts, modes))
            if settled:
                break
        return model

    @cached_property
    def _evidence(self) -> Floats:
        """The log likelihood of each function's each vote, given each mode."""
        skill = self.skill[:, None, None]
        return np.log(skill * LIFT + 1 - skill)

    def probabilities(self, votes: Ints) -> Floats:
        """Of each mode, for each leg."""
        alike = votes[:, :, None] == votes[:, None, :]
        voice = 1 / np.einsum("njk,jk->nj", alike, self.dependence)
        evidence = self._evidence[np.arange(len(self.skill)), votes]
        odds: Floats = PRIOR * np.exp(np.einsum("nj,njy->ny", voice, evidence))
        return normalised(odds)

    def accuracy(self, votes: Ints) -> Floats:
        """How often each function's vote is expected to allow the true mode; NaN with no vote."""
        with np.errstate(invalid="ignore"):
            luck: Floats = (LUCK[votes] * (votes > 0)).sum(axis=0) / (votes > 0).sum(axis=0)
        return self.skill + (1 - self.skill) * luck


def majority(votes: Ints) -> Floats:
    """The share of the votes that allow each mode, with ties going to the commoner mode."""
    return normalised(ALLOWS[votes].sum(axis=1) + PRIOR)


def normalised(scores: Floats) -> Floats:
    """Each row as shares of its sum, none of which is zero or less."""
    positive = np.maximum(scores, 1e-12)
    shares: Floats = positive / positive.sum(axis=1, keepdims=True)
    return shares


def _dependence(rows: Ints, counts: Ints, modes: Floats) -> Floats:
    """Cohen's kappa between each two functions, where chance is taken within each mode."""
    outcomes = rows[:, :, None] == np.unique(rows)
    weights = modes * counts[:, None]
    tallies = np.einsum("ny,njv->yjv", weights, outcomes, optimize=True)
    by_chance = np.einsum("yjv,ykv,y->jk", tallies, tallies, 1 / weights.sum(axis=0))
    agreed = np.einsum("n,njk->jk", counts, rows[:, :, None] == rows[:, None, :])
    total = counts.sum()
    # Functions that have hardly voted agree by abstaining, which shows nothing.
    both_voted = (rows > 0).T @ (rows > 0)
    kappa = 1 - (total - agreed) / np.maximum(total - by_chance, 1e-9)
    dependence: Floats = np.maximum(kappa.clip(0, 1) * both_voted, np.eye(len(kappa)))
    return dependence
