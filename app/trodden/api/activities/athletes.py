from fastapi import Response

from trodden.api.http.files import download, gives
from trodden.api.http.overload import HEAVY
from trodden.api.http.params import Athlete, Caller, Db
from trodden.api.http.routing import Router
from trodden.services.activities import athlete_archives, athletes

router = Router(prefix="/v1/athletes", tags=["athletes"])


@router.get(
    "/{athlete:path}/export",
    response_class=Response,
    dependencies=HEAVY,
    responses=gives("application/zip"),
)
def export_athlete(name: Athlete, db: Db, scope: Caller) -> Response:
    """All of the athlete's data as one zip, which `POST /v1/imports` can read again."""
    athletes.must_exist(db, scope, name)
    return download(athlete_archives.export(db, name), "trodden-export.zip", "application/zip")


@router.delete("/{athlete:path}", status_code=204, dependencies=HEAVY)
def delete_athlete(name: Athlete, db: Db, scope: Caller) -> None:
    """Remove all that is theirs, for good. Their public segments stay, with no owner."""
    athletes.delete(db, scope, name)
