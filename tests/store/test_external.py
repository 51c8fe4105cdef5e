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
from trodden.services import tokens
from trodden.settings import Settings
from trodden.store.postgres import backups
from trodden.store.postgres.database import connect, driver
from trodden.store.postgres.embedded import embedded_postgres
from trodden.store.postgres.migrate import migrate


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


def restored(file, new_database):
    backups.restore(db := connect(new_database()), file)
    return db


def test_a_table_that_someone_added_keeps_no_backup_from_restoring(new_database, caplog):
    migrate(source := connect(new_database()))
    tokens.issue(source)
    with source.begin() as tx:
        tx.exec_driver_sql('CREATE TABLE "My layer" (id serial PRIMARY KEY)')
        tx.exec_driver_sql('INSERT INTO "My layer" DEFAULT VALUES')
    backups.write(source, file := io.BytesIO())
    assert tokens.issue(restored(file, new_database))[0].id == 2
    assert "left out: My layer" in caplog.text


def test_a_backup_is_exact_however_the_server_writes_dates_and_numbers(
    api, new_database, monkeypatch
):
    api.upload(ride())
    with api.db.connect() as tx:
        original = tx.exec_driver_sql("SELECT start_time, distance_m FROM activities").one()
        name = tx.exec_driver_sql("SELECT current_database()").scalar()
    monkeypatch.setenv("PGDATESTYLE", "SQL, DMY")
    odd = "options=-cextra_float_digits%3D-5"
    backups.write(connect(f"{new_database()}&dbname={name}&{odd}"), file := io.BytesIO())
    monkeypatch.undo()
    with restored(file, new_database).connect() as tx:
        assert tx.exec_driver_sql("SELECT start_time, distance_m FROM activities").one() == original


def test_times_leave_in_utc_whatever_the_environment_tells_libpq(api, monkeypatch):
    stored = api.upload(ride())
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    with api.db.connect() as tx:
        url = driver(tx).info.dsn
    with TestClient(create_app(url, ADMIN_TOKEN)) as http:
        assert Client(http).all("/v1/activities") == [stored]


def test_a_restored_database_has_every_index_and_key(api, new_database):
    backups.write(api.db, file := io.BytesIO())
    query = (
        "SELECT indexdef FROM pg_indexes UNION ALL"
        " SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint ORDER BY 1"
    )
    with api.db.connect() as before, restored(file, new_database).connect() as after:
        assert after.exec_driver_sql(query).all() == before.exec_driver_sql(query).all()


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


def test_pgoptions_reaches_the_server(new_database, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c work_mem=7MB -c jit=on")
    with connect(new_database()).connect() as tx:
        shown = [tx.exec_driver_sql(f"SHOW {name}").scalar() for name in ("work_mem", "jit")]
    assert shown == ["7MB", "off"]
