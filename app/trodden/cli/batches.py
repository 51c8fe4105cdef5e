"""`trodden repair --all`: repair the stored segments."""

from trodden.cli.progress import shown_to_its_end


def repair_all(apply: bool) -> None:
    from trodden import server
    from trodden.domain.access import ADMIN
    from trodden.services import batches, jobs
    from trodden.services.efforts import match_segment

    settings = server.read_settings()
    with (
        server.prepared_database(settings) as database,
        server.running(settings, database.url, None),
    ):
        batch = batches.start(database.db, apply=apply, box=None, segment_ids=None)
        try:
            counts = shown_to_its_end(database.db, batch.id, "Testing segments").result
        except KeyboardInterrupt:
            jobs.cancel(database.db, ADMIN, batch.id)
            raise
        # This may be the only worker, and the new lines' leaderboards are still to be timed.
        jobs.wait_for_all(database.db, kind=match_segment.name)
    print(f"Batch {batch.id}" + ("" if apply else " (a dry run; --apply accepts)"))
    for outcome in ("accepted", "kept", "review", "too_few_passes", "skipped", "failed"):
        print(f"  {outcome}: {counts[outcome]}")
