from tests.rides import LINE, exact_ride
from trodden.store import events


def test_the_feed_tells_of_efforts_records_and_deletions_in_order(api):
    segment = api.segment(LINE)
    cursor = api.get("/v1/events")["cursor"]

    def news():
        nonlocal cursor
        page = api.get("/v1/events", after=cursor)
        cursor = page["cursor"]
        return [
            event["kind"] for event in page["items"] if not event["kind"].startswith("activity")
        ]

    fast = api.upload(exact_ride(0, 9), visibility="public")
    assert news() == ["effort.saved", "record.personal", "record.course"]
    api.upload(exact_ride(1, 8), visibility="public")
    assert news() == ["effort.saved"]
    api.upload(exact_ride(2, 10), athlete="b")
    assert news() == ["effort.saved", "record.personal"]
    api.patch(f"/v1/activities/{fast['id']}", {"vehicle": "tandem"})
    assert news() == []
    api.delete(f"/v1/activities/{fast['id']}")
    assert news() == ["effort.deleted"]
    api.delete(f"/v1/segments/{segment['id']}")
    assert news() == ["effort.deleted", "effort.deleted", "segment.deleted"]


def test_a_reader_misses_nothing_when_transactions_commit_out_of_order(api):
    with api.db.begin() as slow:
        events.add(slow, "activity.deleted", [(None, {"id": 1})])
        with api.db.begin() as quick:
            events.add(quick, "activity.deleted", [(None, {"id": 2})])
        first = api.get("/v1/events")
    second = api.get("/v1/events", after=first["cursor"])
    assert [event["data"]["id"] for event in first["items"] + second["items"]] == [2, 1]
