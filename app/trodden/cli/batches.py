"""`trodden repair --all`: repair the stored segments."""

from trodden.cli.progress import shown_to_its_end, with_own_worker


def repair_all(apply: bool) -> None:
    with with_own_worker() as db:
        from trodden.services import jobs
        from trodden.services.repair import batches
        from trodden.services.segments.boards import match_segment

        batch = batches.start(db, apply=apply, box=None, segment_ids=None)
        counts = shown_to_its_end(db, batch.id, "Testing segments").result or {}
        # This may be the only worker, and the new lines' leaderboards are still to be timed.
        jobs.wait_for_all(db, kind=match_segment.name)
    print(f"Batch {batch.id}" + ("" if apply else " (a dry run; --apply accepts)"))
    for outcome in ("accepted", "kept", "review", "too_few_passes", "skipped", "failed"):
        print(f"  {outcome}: {counts[outcome]}")
