"""What was stored before zones had hidden circles."""

import sqlalchemy as sa

from tests.releases.record import FOLDER
from tests.rides import LINE
from trodden.analysis.privacy import WIDENING_M, hidden_centre
from trodden.kernels.geo import Plane
from trodden.store.activities import zones
from trodden.store.postgres import backups, migrate
from trodden.store.postgres.database import connect


def test_old_zones_hide_what_new_ones_do_and_disowned_segments_are_known(new_database, monkeypatch):
    db, upgrade = connect(new_database()), migrate.upgrade
    # The zone itself ends 20 m short of the segment on which its athlete has an effort.
    lon, lat = Plane(*LINE[LINE[:, 1].argmax()]).to_lon_lat([[0.0, 520.0]])[0].tolist()

    def upgrade_with_more(tx, target=None):
        if target is None:
            zone = (
                "INSERT INTO privacy_zones (athlete, lon, lat, radius_m) VALUES (%s, %s, %s, 500)"
            )
            tx.exec_driver_sql(zone, ("racer-0", lon, lat))
            tx.exec_driver_sql("UPDATE segments SET athlete = NULL")
            tx.exec_driver_sql("DELETE FROM events WHERE athlete = 'owner'")
        upgrade(tx, target)

    monkeypatch.setattr(migrate, "upgrade", upgrade_with_more)
    with (FOLDER / "0011.backup").open("rb") as file:
        backups.restore(db, file)
    with db.begin() as tx:

        def values(query):
            return tx.scalars(sa.text(query)).all()

        [circle] = zones.hidden_circles(tx, ["racer-0"])["racer-0"]
        made_again = hidden_centre(zones.service_secret(tx), "racer-0", lon, lat)
        assert abs(Plane(*made_again).to_xy(circle[None, :2])).max() < 1
        assert circle[2] == 500 + WIDENING_M
        assert set(values("SELECT athlete FROM efforts WHERE public")) == {"racer-1", "racer-2"}
        told = (
            "SELECT athlete FROM events WHERE kind = 'effort.saved' AND data->>'public' = 'false'"
        )
        assert set(values(told)) == {"racer-0"}
        assert values("SELECT drawn_by_athlete FROM segments ORDER BY id") == [False, True]
    db.dispose()
