"""What a version of the mode model has learnt, apart from the version so that it can be withdrawn.

A version has one shared fit at most, and on top of that a fit for each athlete with enough legs.
"""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from numpy.typing import NDArray

from trodden.store import models
from trodden.store.activities.activities import activities
from trodden.store.postgres.database import Tx, among, belongs_to, id_column, metadata

fits = sa.Table(
    "mode_fits",
    metadata,
    id_column(),
    belongs_to("model_id", "models.id", index=True),
    # It has learnt from private activities, so it serves only while no athlete can sign in.
    sa.Column("pooled", sa.Boolean, nullable=False),
    sa.Column("arrays", sa.LargeBinary, nullable=False),
)
sources = sa.Table(
    "mode_fit_sources",
    metadata,
    belongs_to("fit_id", "mode_fits.id", primary_key=True),
    belongs_to("activity_id", "activities.id", primary_key=True, index=True),
)
own_fits = sa.Table(
    "athlete_mode_fits",
    metadata,
    belongs_to("fit_id", "mode_fits.id", primary_key=True),
    sa.Column("athlete", sa.Text, primary_key=True, index=True),
    # Both are null while it waits to be fitted.
    sa.Column("arrays", sa.LargeBinary),
    sa.Column("digest", sa.LargeBinary),
)
_own = own_fits.c

Arrays = dict[str, NDArray[Any]]


class Fit(NamedTuple):
    id: int
    pooled: bool


def of_model(tx: Tx, model_id: int) -> Fit | None:
    row = tx.execute(sa.select(fits.c.id, fits.c.pooled).where(fits.c.model_id == model_id)).first()
    return row and Fit(*row)


def replace(
    tx: Tx,
    model_id: int,
    arrays: Mapping[str, Any],
    activity_ids: Sequence[int],
    athletes: Sequence[str],
    *,
    pooled: bool,
) -> None:
    """The shared fit, the activities that it learnt from, and who is to get a fit of their own."""
    tx.execute(fits.delete().where(fits.c.model_id == model_id))
    values = {"model_id": model_id, "pooled": pooled, "arrays": models.packed(arrays)}
    fit_id = tx.scalar(fits.insert().returning(fits.c.id), values)
    if activity_ids:
        tx.execute(
            sources.insert().values(fit_id=fit_id), [{"activity_id": i} for i in activity_ids]
        )
    if athletes:
        tx.execute(own_fits.insert().values(fit_id=fit_id), [{"athlete": a} for a in athletes])


def load(tx: Tx, fit_id: int, athlete: str | None = None) -> Arrays | None:
    """The shared fit, or that athlete's own. None if there is none any more."""
    shared = sa.select(fits.c.arrays).where(fits.c.id == fit_id)
    own = sa.select(_own.arrays).where(_own.fit_id == fit_id, _own.athlete == athlete)
    packed = tx.scalar(shared if athlete is None else own)
    return None if packed is None else models.unpacked(packed)


def own_digest(fit_id: int | None, athlete: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """A text that changes with the athlete's own fit, and is empty without one."""
    theirs = sa.select(sa.func.encode(_own.digest, "hex"))
    theirs = theirs.where(_own.fit_id == fit_id, _own.athlete == athlete)
    return sa.func.coalesce(theirs.correlate_except(own_fits).scalar_subquery(), "")


def digest_of(tx: Tx, fit_id: int | None, athlete: str) -> str:
    return (
        ""
        if fit_id is None
        else tx.scalar(sa.select(own_digest(fit_id, sa.literal(athlete)))) or ""
    )


def waiting(tx: Tx, fit_id: int, athlete: str | None = None) -> Sequence[str]:
    """The athletes whose own fit has yet to be made, of all or of this one."""
    query = sa.select(_own.athlete).where(_own.fit_id == fit_id, _own.digest.is_(None))
    return tx.scalars(query if athlete is None else query.where(_own.athlete == athlete)).all()


def save_own(tx: Tx, fit_id: int, athlete: str, arrays: Mapping[str, Any] | None) -> None:
    """None says that the athlete is to have none."""
    theirs = (_own.fit_id == fit_id, _own.athlete == athlete)
    if arrays is None:
        tx.execute(own_fits.delete().where(*theirs))
    else:
        packed = models.packed(arrays)
        digest = hashlib.sha256(packed).digest()[:8]
        tx.execute(own_fits.update().where(*theirs).values(arrays=packed, digest=digest))


def withdraw_shared(tx: Tx, activity_ids: Sequence[int]) -> None:
    """Delete each fit that learnt from one of these, and the athletes' fits that build on it."""
    learnt = sa.select(sources.c.fit_id).where(among(sources.c.activity_id, activity_ids))
    tx.execute(fits.delete().where(fits.c.id.in_(learnt)))


def withdraw_own(tx: Tx, activity_ids: Sequence[int]) -> None:
    """Have the fits of these activities' athletes wait to be made again."""
    owners = sa.select(activities.c.athlete).where(among(activities.c.id, activity_ids))
    fitted = (_own.athlete.in_(owners), _own.digest.is_not(None))
    tx.execute(own_fits.update().where(*fitted).values(arrays=None, digest=None))
