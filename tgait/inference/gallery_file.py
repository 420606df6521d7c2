"""The SQLite file behind a gallery. Listing and removing people need no model."""

import json
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tgait.files import PathLike

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"gait")
_OWNER_ONLY = 0o600
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE model (description TEXT NOT NULL)",
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, walks INTEGER)",
    "CREATE TABLE walks (person INTEGER NOT NULL, embedding BLOB NOT NULL)",
)
_SETTINGS = (
    # Large pages hold whole embeddings, and mapped pages are not copied: both speed up a scan.
    "page_size = 65536",
    "mmap_size = 2147483648",
    "secure_delete = ON",
    # Otherwise VACUUM would put a copy of the gallery in the system's temporary folder.
    "temp_store = MEMORY",
    "trusted_schema = OFF",
)
_WAIT_SECONDS = 60


class GalleryFile:
    """Names and embeddings. Each change is one transaction, so a kill leaves the file whole.

    No connection is held between calls: threads and processes may share the file.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser().absolute()

    def people(self) -> dict[str, int]:
        """Give each enrolled person's number of walks, in order of name."""
        with self._transaction() as database:
            return dict(database.execute("SELECT name, walks FROM people ORDER BY name"))

    def remove(self, *names: str) -> None:
        """Erase people's names and embeddings from the file; if one is not in it, nobody's."""
        with self._transaction("IMMEDIATE") as database:
            for name in dict.fromkeys(map(self._tidied, names)):
                found = database.execute("SELECT id FROM people WHERE name = ?", [name]).fetchone()
                if found is None:
                    raise ValueError(f"{self.path}: nobody is enrolled as {name!r}")
                database.execute("DELETE FROM walks WHERE person = ?", found)
                database.execute("DELETE FROM people WHERE id = ?", found)
            database.commit()
            # Deleting zeroes the rows, but not the copies left where SQLite once moved them from.
            database.execute("VACUUM")

    def _create(self, model: dict[str, Any]) -> None:
        """Make the gallery, unless there is one."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(_OWNER_ONLY)
        with self._connection() as database:
            if database.execute("PRAGMA page_count").fetchone()[0]:
                return
            self.path.chmod(_OWNER_ONLY)
            database.execute("BEGIN IMMEDIATE")
            # Another process may have come first.
            if not database.execute("SELECT * FROM sqlite_master").fetchone():
                for statement in _SCHEMA:
                    database.execute(statement)
                database.execute("INSERT INTO model VALUES (?)", [json.dumps(model)])

    def _add(self, database: sqlite3.Connection, name: str, embeddings: Iterable[bytes]) -> None:
        database.execute("INSERT OR IGNORE INTO people (name, walks) VALUES (?, 0)", [name])
        (person,) = database.execute("SELECT id FROM people WHERE name = ?", [name]).fetchone()
        rows = ((person, embedding) for embedding in embeddings)
        added = database.executemany("INSERT INTO walks VALUES (?, ?)", rows).rowcount
        database.execute("UPDATE people SET walks = walks + ? WHERE id = ?", [added, person])

    def _tidied(self, name: str) -> str:
        """Give one spelling to names that look the same."""
        tidy = unicodedata.normalize("NFC", " ".join(name.split())) if isinstance(name, str) else ""
        if not tidy or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in tidy):
            raise ValueError(f"{self.path}: a name must be printable text, not {name!r}")
        return tidy

    def _check(self, database: sqlite3.Connection) -> None:
        if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise ValueError(f"{self.path}: it is not a tgait gallery")
        if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise ValueError(f"{self.path}: the gallery has format {version}: upgrade tgait")

    @contextmanager
    def _transaction(self, kind: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        with self._connection() as database:
            database.execute(f"BEGIN {kind}")
            self._check(database)
            yield database

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if not self.path.is_file():
            raise ValueError(f"{self.path}: there is no such gallery")
        try:
            database = sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)
            with closing(database), database:
                for setting in _SETTINGS:
                    database.execute(f"PRAGMA {setting}")
                yield database
        except sqlite3.DatabaseError as error:
            raise ValueError(f"{self.path}: the gallery cannot be used: {error}") from None
