"""Connections, the schema's metadata, and the helpers that all queries share."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import orjson
import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy.dialects.postgresql import ARRAY

from trodden.domain.access import Scope
from trodden.domain.errors import InvalidInput, NotFound
from trodden.settings import Settings

Database = sa.Engine
Tx = sa.Connection
Query = sa.Select[*tuple[Any, ...]]
Condition = sa.ColumnElement[bool]
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

# A database that is down, full or overloaded, as opposed to a statement that is wrong.
OUTAGES = (sa.exc.OperationalError, sa.exc.TimeoutError, psycopg.OperationalError)
# Counted among those by the driver, though trying again never helps.
BEYOND_LIMITS = psycopg.errors.ProgramLimitExceeded

# Set after connecting. PgBouncer refuses them as start-up options, which would also hide PGOPTIONS.
SESSION_SETTINGS = (
    # Whatever the server's own, so that psycopg can read dates, and floats arrive whole.
    "SET timezone = 'UTC'; SET datestyle = ISO; SET extra_float_digits = 3;"
    # Compiling a query never pays at our sizes.
    " SET jit = off;"
    # These free a lost machine's locks.
    " SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5"
)
# Seconds, so that a database whose machine is lost is given up within a minute.
PATIENCE: dict[str, Any] = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5}

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
    }
)


def id_column() -> sa.Column[int]:
    return sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True)


def created_at_column() -> sa.Column[Any]:
    return sa.Column(
        "created_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()
    )


def belongs_to(name: str, target: str, **options: Any) -> sa.Column[int]:
    """A column whose row is deleted with the row of `target` that it names."""
    return sa.Column(
        name, sa.BigInteger, sa.ForeignKey(target, ondelete="CASCADE"), nullable=False, **options
    )


@contextmanager
def database_url(settings: Settings) -> Iterator[str]:
    """The external database's URL, or that of the embedded one, which runs meanwhile."""
    if settings.database_url is not None:
        yield settings.database_url.get_secret_value()
        return
    from trodden.store.postgres.embedded import embedded_postgres

    with embedded_postgres(settings) as url:
        yield url


def connection_string(url: str) -> str:
    try:
        given = conninfo_to_dict(url.replace("postgresql+psycopg://", "postgresql://", 1))
    except psycopg.ProgrammingError:
        raise InvalidInput(
            "TRODDEN_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE."
        ) from None
    return make_conninfo("", **{**PATIENCE, **given, "client_encoding": "UTF8"})


def connect(url: str) -> Database:
    db = sa.create_engine(
        "postgresql+psycopg://",
        connect_args=conninfo_to_dict(connection_string(url)),
        pool_size=10,
        max_overflow=10,
        pool_timeout=10,
        pool_use_lifo=True,
        pool_pre_ping=True,
        hide_parameters=True,
        json_serializer=lambda value: orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY),
        json_deserializer=orjson.loads,
    )
    sa.event.listen(db, "connect", _set_up_session)
    return db


def _set_up_session(connection: psycopg.Connection[Any], _: object) -> None:
    connection.execute(SESSION_SETTINGS)
    connection.commit()


def transactional(
    query: Callable[Concatenate[Tx, Arguments], Answer],
) -> Callable[Concatenate[Database, Arguments], Answer]:
    """A function that takes a transaction, as a use case that begins and commits its own."""

    def run(db: Database, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        with db.begin() as tx:
            return query(tx, *args, **kwargs)

    return run


def autocommit(db: Database) -> Tx:
    """A connection that commits each statement at once, which saves a lone one two round trips."""
    return db.connect().execution_options(isolation_level="AUTOCOMMIT")


def snapshot(db: Database) -> Tx:
    """A connection whose statements all see the database as it was at the first."""
    return db.connect().execution_options(isolation_level="REPEATABLE READ")


def driver(tx: Tx) -> psycopg.Connection[Any]:
    """The psycopg connection under a transaction, for COPY and for binary results."""
    return cast(psycopg.Connection[Any], tx.connection.driver_connection)


def one_value(tx: Tx, query: sa.Executable, what: str) -> Any:
    """The query's only value. Raises NotFound if there is none. `what` is such as "model 7"."""
    if (row := tx.execute(query).one_or_none()) is None:
        raise NotFound(f"There is no {what}.")
    return row[0]


def owned(athlete: sa.ColumnElement[Any], scope: Scope) -> Condition:
    """The rows that are the caller's own. An admin owns all."""
    return sa.true() if scope.is_admin else athlete == scope.athlete


def among(column: sa.ColumnElement[Any], values: Sequence[Any]) -> Condition:
    """Like IN, with one parameter however many the values are."""
    return column == sa.any_(sa.literal(list(values), ARRAY(column.type)))


def given_rows(columns: Sequence[sa.Column[Any]]) -> sa.TableValuedAlias:
    """The parameter `rows` as a table, which is several times as fast as a statement for each."""
    return (
        sa.func.json_to_recordset(sa.bindparam("rows", type_=sa.JSON))
        .table_valued(*(sa.column(column.name, column.type) for column in columns))
        .render_derived(with_types=True)
    )


def holds_text(column: sa.ColumnElement[Any], text: str) -> Condition:
    """In any case. By a pattern, since ILIKE knows only the letters of the database's locale."""
    cases = ({letter, letter.lower(), letter.upper()} for letter in text)
    return column.regexp_match(
        "".join(f"(?:{'|'.join(map(re.escape, sorted(each)))})" for each in cases)
    )


def equal_where_given(table: sa.FromClause, **values: Any) -> list[Condition]:
    return [table.c[name] == value for name, value in values.items() if value is not None]
