"""Databases as other people set them up."""

import io
import zipfile
from pathlib import Path

import psycopg
import pytest
from fastapi.testclient import TestClient

from tests.rides import LINE, ride
from tests.service import ADMIN_TOKEN, Client
from trodden.main import create_app
from trodden.settings import Settings
from trodden.store import backups
from trodden.store.database import connect
from trodden.store.embedded import embedded_postgres
from trodden.store.migrate import migrate


def test_tables_of_other_schemas_on_the_search_path_are_no_part_of_a_backup(new_database):
    source, target = (
        connect(f"{new_database()}&options=-csearch_path%3Dpublic,tiger") for _ in range(2)
    )
    for db in (source, target):
        with db.begin() as tx:
            tx.exec_driver_sql("CREATE SCHEMA tiger; CREATE TABLE tiger.state AS SELECT 1 AS code")
            assert tx.exec_driver_sql("SELECT code FROM state").scalar() == 1
    migrate(source)
    backups.write(source, file := io.BytesIO())
    assert "state.zst" not in zipfile.ZipFile(file).namelist()
    backups.restore(target, file)


def test_a_database_with_no_encoding_keeps_and_finds_any_name(new_database):
    url = new_database()
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("CREATE DATABASE plain ENCODING SQL_ASCII TEMPLATE template0")
    migrate(connect(url := f"{url}&dbname=plain"))
    with TestClient(create_app(url, ADMIN_TOKEN)) as http:
        api = Client(http)
        made = api.segment(LINE, name="Côte (süd) 山")
        assert api.all("/v1/segments", name="ÔTE (SÜD) 山") == [made]


@pytest.mark.parametrize("binaries", sorted(Path("/usr/lib/postgresql").glob("*/bin")), ids=str)
def test_a_backup_moves_to_the_systems_postgresql_and_back(api, new_database, tmp_path, binaries):
    if not Path(
        "/usr/share/postgresql", binaries.parent.name, "extension/postgis.control"
    ).exists():
        pytest.skip("this PostgreSQL has no PostGIS")
    api.upload(ride())
    segment = api.segment(LINE)
    backups.write(api.db, there := io.BytesIO())
    with embedded_postgres(Settings(data_dir=tmp_path, postgres_bin=binaries)) as url:
        backups.restore(db := connect(url), there)
        backups.write(db, back := io.BytesIO())
    backups.restore(connect(url := new_database()), back)
    with TestClient(create_app(url, ADMIN_TOKEN)) as http:
        for path in ("/v1/activities", f"/v1/segments/{segment['id']}"):
            assert Client(http).get(path) == api.get(path)
