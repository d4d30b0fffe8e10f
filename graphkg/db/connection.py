"""The connection to Neo4j, and the queries in `cypher/`."""

import asyncio
import logging
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

import neo4j
from neo4j.exceptions import (
    AuthError,
    DriverError,
    Neo4jError,
    ServiceUnavailable,
    SessionExpired,
    TransientError,
)

from graphkg.errors import DatabaseError

Row = dict[str, Any]
Result = TypeVar("Result")

_DEADLOCK_RETRIES = 20

# The driver also logs what it raises, which would bury the one message that users should read.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str = field(repr=False)
    database: str | None = None
    folder: Path | None = None  # of a local server's files

    @classmethod
    def from_environment(cls) -> "Address | None":
        get = os.environ.get
        if not (uri := get("NEO4J_URI")):
            return None
        if "@" in uri:
            raise DatabaseError("Give the user and password as NEO4J_USERNAME and NEO4J_PASSWORD.")
        username, password = get("NEO4J_USERNAME", "neo4j"), get("NEO4J_PASSWORD", "")
        return cls(uri, username, password, get("NEO4J_DATABASE") or None)

    def driver(self) -> neo4j.Driver:
        return neo4j.GraphDatabase.driver(
            self.uri,
            auth=(self.username, self.password) if self.password else None,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
            connection_timeout=15,
            fetch_size=20_000,
        )


@cache
def cypher(name: str, relation: str | None = None) -> str:
    """The text of `cypher/NAME.cypher`, with `RELATION` standing for a relationship type."""
    text = (resources.files("graphkg_cypher") / f"{name}.cypher").read_text()
    text = re.sub(r"^\s*//.*\n", "", text, flags=re.M)
    if relation is None:
        return text
    if not re.fullmatch(r"\w+", relation):
        raise DatabaseError(f"{relation!r} cannot be a relationship type.")
    # Matching a type given as a parameter scans every node on Neo4j 5.26.
    return text.replace(":RELATION", f":`{relation}`")


@contextmanager
def explained(address: Address) -> Iterator[None]:
    """Turn the driver's exceptions into graphkg's."""
    try:
        yield
    except AuthError as error:
        raise DatabaseError(
            f"Neo4j at {address.uri} refused the user {address.username!r} with that password. "
            "Check NEO4J_USERNAME and NEO4J_PASSWORD."
        ) from error
    except (ServiceUnavailable, SessionExpired) as error:
        raise DatabaseError(
            f"Neo4j at {address.uri} cannot be reached, or went away. Nothing stored is lost; "
            "run the command again once it is up."
        ) from error
    except Neo4jError as error:
        raise DatabaseError(f"Neo4j: {error.message}") from error
    except DriverError as error:
        raise DatabaseError(f"Neo4j at {address.uri}: {error}") from error


def answers(address: Address) -> bool:
    """Whether the server is ready. A wrong password is an error, since waiting cannot mend it."""
    with explained(address), address.driver() as driver:
        try:
            driver.session(database=address.database).run("RETURN 1").consume()
        except AuthError:
            raise
        except (Neo4jError, DriverError, OSError):
            return False
    return True


def has_failed(address: Address) -> bool:
    """Whether the database has given up while its server runs on."""
    try:
        with address.driver() as driver, driver.session(database="system") as session:
            return bool(session.run(cypher("store/failure"), name=address.database).data())
    except (Neo4jError, DriverError, OSError):
        return False


class Connection:
    def __init__(self, address: Address, on_fault: Callable[[], object] | None = None) -> None:
        """`on_fault` is called after an error that is the server's own, not the query's."""
        self.address, self._on_fault = address, on_fault
        with explained(address):
            self._driver = address.driver()

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def session(self, write: bool = True) -> Iterator[neo4j.Session]:
        with (
            explained(self.address),
            self._driver.session(
                database=self.address.database,
                default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
                # On a cluster, a read must see this client's earlier writes.
                bookmark_manager=self._driver.execute_query_bookmark_manager,
            ) as session,
        ):
            try:
                yield session
            except KeyboardInterrupt:
                # Closing would wait for the query's end; told of a cancellation, the driver hangs up.
                session.__exit__(asyncio.CancelledError, None, None)
                raise
            except neo4j.exceptions.DatabaseError:
                if self._on_fault:
                    self._on_fault()
                raise

    def transact(self, work: Callable[[neo4j.Transaction], Result]) -> Result:
        """Do `work` in one transaction.

        Only a deadlock is retried, since it is sure to have been rolled back; any other retry
        could run twice.
        """
        attempt = 0
        while True:
            with self.session() as session:
                try:
                    transaction = session.begin_transaction()
                    result = work(transaction)
                    transaction.commit()
                    return result
                except TransientError as error:
                    if "Deadlock" not in str(error.code) or attempt == _DEADLOCK_RETRIES:
                        raise
            time.sleep(random.uniform(0, 0.1 * attempt))
            attempt += 1

    def read(self, query: str, of_type: str | None = None, /, **parameters: Any) -> list[Row]:
        with self.session(write=False) as session:
            return [dict(row) for row in session.run(cypher(query, of_type), parameters)]

    def one(self, query: str, of_type: str | None = None, /, **parameters: Any) -> Row:
        return self.read(query, of_type, **parameters)[0]
