"""A real database of each dialect. The servers are the tests' own, on a free port of the loopback address."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import duckdb
import pg8000.dbapi
import pymysql
import pytest

HOST = "127.0.0.1"
# PostgreSQL refuses to run as root.
ACCOUNT = {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.fail(f"install {name}, as ./dev test does")


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def server_folder():
    """Outside pytest's folders, which only their owner may enter."""
    with tempfile.TemporaryDirectory() as folder:
        if ACCOUNT:
            shutil.chown(folder, ACCOUNT["user"])
        yield Path(folder)


@contextlib.contextmanager
def serving(command, folder, connect, stop):
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, **ACCOUNT) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while True:
                with contextlib.suppress(pg8000.dbapi.Error, pymysql.Error):
                    connection = connect()
                    break
                assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                time.sleep(0.1)
            with contextlib.closing(connection):
                yield connection
        finally:
            server.send_signal(stop)


@contextlib.contextmanager
def postgresql():
    with server_folder() as folder:
        port, password = free_port(), secrets.token_hex()
        (folder / "password").write_text(password)
        (folder / "password").chmod(0o644)
        flags = "-D data -U tester --pwfile password --auth password --encoding UTF8 --locale C --no-sync"
        subprocess.run([program("initdb"), *flags.split()], cwd=folder, check=True, capture_output=True, **ACCOUNT)
        command = [program("postgres"), "-D", "data", "-F", "-h", HOST, "-p", str(port), "-k", ""]

        def connect():
            return pg8000.dbapi.connect("tester", HOST, "postgres", port, password)

        with serving(command, folder, connect, signal.SIGINT) as connection:
            connection.autocommit = True
            yield connection


@contextlib.contextmanager
def mariadb():
    with server_folder() as folder:
        port = free_port()
        flags = [f"--{name}={folder}" for name in ("datadir", "tmpdir", "secure-file-priv")]
        flags += [f"--socket={folder}/socket", f"--bind-address={HOST}", f"--port={port}"]
        flags += ["--skip-grant-tables", "--skip-innodb", "--default-storage-engine=MyISAM"]

        def connect():
            return pymysql.connect(host=HOST, port=port, autocommit=True)

        with serving([program("mariadbd"), "--no-defaults", *flags], folder, connect, signal.SIGKILL) as connection:
            connection.query("CREATE DATABASE tests CHARACTER SET utf8mb4")
            connection.select_db("tests")
            yield connection


CONNECT = {
    "sqlite": lambda: contextlib.closing(sqlite3.connect(":memory:")),
    "duckdb": lambda: duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}),
    "postgresql": postgresql,
    "mariadb": mariadb,
}
# The settings and types that a careless query would trip over.
SETUP = {
    "duckdb": ["SET TimeZone = 'Asia/Tokyo'"],
    "postgresql": [
        "SET TIME ZONE 'Asia/Tokyo'",
        "SET DateStyle = 'German'",
        "CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
    ],
}
TYPES = {
    "sqlite": {"CASELESS": "TEXT COLLATE NOCASE"},
    "duckdb": {"CASELESS": "TEXT COLLATE NOCASE"},
    "postgresql": {"CASELESS": "TEXT COLLATE nocase", "DOUBLE": "DOUBLE PRECISION"},
    "mariadb": {"CASELESS": "TEXT CHARSET latin1", "TIMESTAMP": "DATETIME(6)", "TIMESTAMPTZ": "TEXT"},
}


class Database:
    def __init__(self, dialect, connection):
        self.dialect = dialect
        self.cursor = connection if dialect == "duckdb" else connection.cursor()
        for statement in SETUP.get(dialect, []):
            self.cursor.execute(statement)

    def quoted(self, name):
        quote = "`" if self.dialect == "mariadb" else '"'
        return quote + name.replace(quote, 2 * quote) + quote

    def store(self, columns, table="data"):
        """Each column's name leads to its SQL type and its cells. The column `n` is added to number the rows."""
        types = [f"{self.quoted(name)} {TYPES[self.dialect].get(kind, kind)}" for name, (kind, _) in columns.items()]
        rows = [(n, *row) for n, row in enumerate(zip(*(cells for _, cells in columns.values()), strict=True))]
        row = "(" + ", ".join(["?" if self.dialect in ("sqlite", "duckdb") else "%s"] * len(rows[0])) + ")"
        self.cursor.execute(f"DROP TABLE IF EXISTS {self.quoted(table)}")
        self.cursor.execute(f"CREATE TABLE {self.quoted(table)} (n INTEGER, {', '.join(types)})")
        insert = f"INSERT INTO {self.quoted(table)} VALUES {', '.join([row] * len(rows))}"
        self.cursor.execute(insert, [cell for row in rows for cell in row])

    def run(self, query):
        self.cursor.execute(query)
        return sorted(map(tuple, self.cursor.fetchall()))

    def predict(self, model, columns, table="data", **keywords):
        self.store(columns, table)
        rows = self.run(model.to_sql(table, dialect=self.dialect, keys="n", **keywords))
        return [row[1] if len(row) == 2 else row[1:] for row in rows]


@pytest.fixture(scope="session", params=CONNECT)
def database(request):
    with CONNECT[request.param]() as connection:
        yield Database(request.param, connection)
