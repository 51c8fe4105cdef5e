"""Every kind of job, and every hook's listeners in the order in which they run.

Importing this also declares every table.
"""

from trodden.services import heat, hooks
from trodden.services.activities import activities, figures, imports, records
from trodden.services.coverage import stored_matches
from trodden.services.drivers import driver_models, driver_totals
from trodden.services.modes import fits, mode_models, modes, transit
from trodden.services.networks import graphs, map_audits, networks
from trodden.services.repair import batches, erasure, misfit
from trodden.services.segments import boards, climbs, efforts, suggestions
from trodden.services.shapes import shape_jobs
from trodden.store import tokens, webhooks  # noqa: F401 (no job or listener reaches their tables)
from trodden.store.postgres import regions

JOBS = {
    kind.name: kind
    for kind in (
        imports.import_files,
        imports.undo_import,
        figures.update_figures,
        boards.match_segment,
        boards.announce_board,
        climbs.measure_climbs,
        suggestions.find_suggestions,
        batches.batch_repair,
        batches.test_segments,
        batches.undo_batch,
        misfit.measure_segments,
        networks.import_network,
        graphs.clear_versions,
        map_audits.audit_map,
        stored_matches.match_activities,
        stored_matches.match_network,
        modes.label_activities,
        mode_models.train_mode_model,
        fits.refit_mode_model,
        transit.import_stops,
        driver_models.train_driver_model,
        shape_jobs.answer_later,
    )
}


def connect_listeners() -> None:
    """Efforts come late, because from then on a new leaderboard waits for the transaction."""
    hooks.activities_added.listeners = (
        # Before any listener looks for the lines and networks there.
        regions.mark_new,
        activities.announce_saved,
        stored_matches.match_later,
        driver_totals.count_drives,
        records.time_new,
        heat.trace_new,
        efforts.time_new,
    )
    hooks.tracks_changed.listeners = (stored_matches.take_back,)
    hooks.activities_changed.listeners = (
        activities.announce_saved,
        stored_matches.count_again,
        driver_totals.recount_drives,
        modes.forget_legs,
        fits.withdraw_changed,
        records.time_again,
        heat.trace_again,
        efforts.time_again,
    )
    hooks.activities_leaving.listeners = (
        stored_matches.take_back,
        driver_totals.uncount_drives,
        fits.withdraw,
        efforts.announce_leaving,
        erasure.withdraw_candidates,
        map_audits.withdraw_findings,
    )
    hooks.zone_adding.listeners = (fits.withdraw_hidden,)
    hooks.job_given_up.listeners = (
        imports.free_files,
        transit.free_feed_upload,
        networks.give_up_import,
    )
