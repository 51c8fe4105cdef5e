from pydantic import Field

from trodden.api.http.params import Admin, Db, Id, NewestFirst, Pages, checked_box
from trodden.api.http.routing import Router
from trodden.api.http.schemas import BodyId, In, JobOut, PageOut
from trodden.services import jobs
from trodden.services.repair import batches

router = Router(prefix="/v1/batch-repairs", tags=["repairs"])


class BatchIn(In):
    apply: bool = Field(
        default=False, description="Without it, a dry run: proposals, and no change."
    )
    bbox: list[float] | str | None = Field(default=None, description="West, south, east, north.")
    segment_ids: list[BodyId] | None = Field(default=None, max_length=100_000)


class BatchOut(JobOut):
    apply: bool
    repaired: int = Field(description="The lines that it has replaced, even if it was stopped.")
    reverted: int = Field(description="How many of those an undo has put back.")
    undo: JobOut | None = Field(description="Its latest undo.")


@router.post("", status_code=202)
def start_batch_repair(db: Db, _: Admin, body: BatchIn | None = None) -> JobOut:
    """Test many segments, by default all, and with `apply` accept the repairs that are sure.

    | The job's result counts | Which are the segments that |
    |---|---|
    | `accepted` | Were changed, or in a dry run would be |
    | `kept`, `review`, `too_few_passes` | Got this verdict |
    | `skipped` | Have nothing new, were changed or deleted meanwhile, or are too long or short |
    | `failed` | Met a fault, which the log names |

    A segment has nothing new if a person or an applying batch has dealt with the same line and the
    same activities. A dry run settles nothing.
    """
    body = body or BatchIn()
    box = None if body.bbox is None else checked_box(body.bbox)
    return JobOut.of(batches.start(db, apply=body.apply, box=box, segment_ids=body.segment_ids))


@router.get("")
def list_batch_repairs(
    db: Db, _: Admin, paging: Pages, newest_first: NewestFirst
) -> PageOut[BatchOut]:
    """Each with what it has changed."""
    return PageOut[BatchOut].of(batches.page(db, paging, newest_first=newest_first))


@router.get("/{batch_id}")
def get_batch_repair(batch_id: Id, db: Db, _: Admin) -> BatchOut:
    """A batch's id is its job's. Its proposals are at `/v1/repairs?batch_id=`."""
    return BatchOut.of(batches.get(db, batch_id))


@router.delete("/{batch_id}", status_code=204)
def delete_batch_repair(batch_id: Id, db: Db, scope: Admin) -> None:
    """Forget an ended batch, which can then no longer be undone. Its changes stay."""
    jobs.delete(db, scope, batches.get(db, batch_id).id)


@router.post("/{batch_id}/undo", status_code=202)
def undo_batch_repair(batch_id: Id, db: Db, _: Admin) -> JobOut:
    """Revert each segment that the batch changed, unless it has changed again since."""
    return JobOut.of(batches.start_undo(db, batch_id))
