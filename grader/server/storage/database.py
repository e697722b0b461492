"""Transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from grader.errors import GraderError

_BECOME_THE_WRITER = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "SELECT pg_advisory_xact_lock(7283941)"}


class Database:
    def __init__(self, url: str | URL) -> None:
        self.engine = _engine(url)
        self._turn = threading.Lock()  # SQLite's own way of waiting for a turn is to sleep and poll.

    def read(self) -> Session:
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that is on disk when the block ends. One runs at a time, so blocks cannot be nested."""
        with self._turn, Session(self.engine, expire_on_commit=False) as session, session.begin():
            session.connection().exec_driver_sql(_BECOME_THE_WRITER[self.engine.dialect.name])
            yield session

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        place = self.engine.url.render_as_string(hide_password=True)
        try:
            with self.write() as session:
                config.attributes["connection"] = session.connection()
                command.upgrade(config, "head")
        except DBAPIError as error:
            raise GraderError(f"Cannot open the database {place}: {error.orig}") from error
        except CommandError as error:
            raise GraderError(f"The database {place} was written by a newer statgrader: {error}") from error

    def close(self) -> None:
        self.engine.dispose()


def _engine(address: str | URL) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError) as error:
        raise GraderError("The database's URL should look like postgresql://USER:PASSWORD@HOST/NAME.") from error
    if url.get_backend_name() == "sqlite" and url.database:
        engine = create_engine(url, max_overflow=-1, pool_size=16, connect_args={"timeout": 30})
        event.listen(engine, "connect", _configure_sqlite)
        return engine
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise GraderError("The database must be PostgreSQL (postgresql://...) or a SQLite file (sqlite:///...).")
    try:
        return create_engine(url.set(drivername="postgresql+psycopg"), pool_size=16, pool_pre_ping=True)
    except ImportError as error:
        raise GraderError("PostgreSQL needs the cluster extra: pip install 'statgrader[cluster]'") from error


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `write` begins its own transactions.
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
