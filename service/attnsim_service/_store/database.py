"""Opening SQLite or PostgreSQL, and the few things that the two spell differently."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

from attnsim_service._errors import SetupError

Row: TypeAlias = sa.Row[*tuple[Any, ...]]

_MIGRATION_LOCK = int.from_bytes(b"attnsim")


class Now(FunctionElement[float]):
    """The database's clock, in seconds since the epoch."""

    type = sa.Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _now_in_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _now_in_postgresql(*_: Any, **__: Any) -> str:
    return "CAST(extract(epoch FROM clock_timestamp()) AS double precision)"


def upsert(connection: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has the `on_conflict_*` methods."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


class Database:
    """A database that is open and at the newest schema."""

    def __init__(self, url: str) -> None:
        self.url = _checked(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            self.url,
            pool_size=8,
            max_overflow=8,
            pool_pre_ping=not self.is_sqlite,
            connect_args={"timeout": 60} if self.is_sqlite else {"connect_timeout": 10},
        )
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)
        try:
            self._migrate()
        except (sa.exc.DBAPIError, OSError) as error:
            self.close()
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise SetupError(f"cannot open the database {self.url}: {cause}") from None
        except alembic.util.CommandError:
            self.close()
            raise SetupError(f"a newer attnsim wrote {self.url}; upgrade attnsim") from None

    def read(self) -> AbstractContextManager[sa.Connection]:
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            if self.is_sqlite:
                # SQLite waits for the lock here, but fails at once on a later upgrade to it.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        if self.is_sqlite:
            file = Path(str(self.url.database))
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The switch to WAL does not wait for others, so processes take turns at it.
            with FileLock(f"{file}.lock"), self.read() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        with self.write() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config = alembic.config.Config(attributes={"connection": connection})
            config.set_main_option("script_location", "attnsim_service._store:migrations")
            alembic.command.upgrade(config, "head")


def _checked(text: str) -> sa.URL:
    wanted = "write postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE"
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise SetupError(f"the database's URL cannot be read; {wanted}") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(database=str(Path(str(url.database)).absolute()))
    raise SetupError(f"the database {url} is not supported; {wanted}")


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
