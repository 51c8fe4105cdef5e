from trodden.api.http.params import Caller, Db, Id, NewestFirst, Pages
from trodden.api.http.routing import Router
from trodden.api.http.schemas import JobOut, PageOut, Text
from trodden.services import jobs
from trodden.store.jobs import State

router = Router(prefix="/v1/jobs", tags=["jobs"])


@router.get("")
def list_jobs(
    db: Db,
    scope: Caller,
    paging: Pages,
    newest_first: NewestFirst,
    state: State | None = None,
    kind: Text | None = None,
    athlete: Text | None = None,
) -> PageOut[JobOut]:
    """Those that are under way, or ended in the last 30 days by default. An athlete sees theirs."""
    filters = {"state": state, "kind": kind, "athlete": athlete}
    return PageOut[JobOut].of(jobs.page(db, scope, paging, newest_first=newest_first, **filters))


@router.get("/{job_id}")
def get_job(job_id: Id, db: Db, scope: Caller) -> JobOut:
    """Poll until `state` is `done`, with a `result`; `failed`, with an `error`; or cancelled."""
    return JobOut.of(jobs.get(db, scope, job_id))


@router.post("/{job_id}/cancel")
def cancel_job(job_id: Id, db: Db, scope: Caller) -> JobOut:
    """What the job has stored stays, and it stores nothing more. An ended job is left as it is."""
    return JobOut.of(jobs.cancel(db, scope, job_id))


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: Id, db: Db, scope: Caller) -> None:
    """Forget an ended job. An import or a batch can then no longer be undone."""
    jobs.delete(db, scope, job_id)
