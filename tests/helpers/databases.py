"""Each database that runs exported queries, behind one small interface."""

import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import numpy as np

SERVERS = ("postgres", "mysql", "spark")
_TYPES = {int: "BIGINT", float: "DOUBLE", str: "VARCHAR", bool: "BOOLEAN"}
_OWN_TYPES = {
    "postgres": {"DOUBLE": "FLOAT8"},
    "mysql": {"VARCHAR": "VARCHAR(200)"},
    "spark": {"VARCHAR": "STRING"},
}


class Database:
    """`dialect` is what `to_sql` is told. The tables are in the schema `main`."""

    def __init__(self, kind, connection, dialect):
        self.kind, self.connection, self.dialect = kind, connection, dialect

    def quoted(self, name):
        mark = "`" if self.kind in ("mysql", "spark") else '"'
        return mark + name.replace(mark, 2 * mark) + mark

    def run(self, query, *values):
        """The names and the rows."""
        cursor = self.connection.cursor()
        cursor.execute(query, *values)
        if cursor.description is None:
            return [], []
        return [column[0] for column in cursor.description], list(cursor.fetchall())

    def store(self, rows, table="t", **types):
        columns = {"id": range(len(next(iter(rows.values())))), **rows}
        cells = [np.asarray(column, dtype=object).tolist() for column in columns.values()]
        kinds = [types.get(n) or _TYPES[type(c[0])] for n, c in zip(columns, cells, strict=True)]
        own = [_OWN_TYPES.get(self.kind, {}).get(kind, kind) for kind in kinds]
        self._create(self.quoted(table), list(map(self.quoted, columns)), own, cells)

    def _create(self, table, names, kinds, cells):
        declared = ", ".join(map(" ".join, zip(names, kinds, strict=True)))
        self.run(f"CREATE TABLE {table} ({declared})")
        mark = "%s" if self.kind in SERVERS else "?"
        marks = ", ".join([f"({', '.join([mark] * len(cells))})"] * len(cells[0]))
        values = [cell for row in zip(*cells, strict=True) for cell in row]
        if self.kind == "mysql":  # which has no NaN or infinity
            values = [None if isinstance(x, float) and not np.isfinite(x) else x for x in values]
        self.run(f"INSERT INTO {table} VALUES {marks}", values)


class Spark(Database):
    """It has views in place of tables, and no schema."""

    def run(self, query):
        found = self.connection.sql(query)
        return found.columns, list(map(tuple, found.collect()))

    def _create(self, table, names, kinds, cells):
        from pyspark.sql.functions import col

        frame = self.connection.createDataFrame(list(zip(*cells, strict=True)))
        typed = zip(frame.columns, kinds, names, strict=True)
        columns = [col(c).cast(kind).alias(n[1:-1].replace("``", "`")) for c, kind, n in typed]
        frame.select(columns).createOrReplaceTempView(table)


@contextmanager
def in_memory(kind, dialect):
    with closing({"sqlite": sqlite3, "duckdb": duckdb}[kind].connect(":memory:")) as connection:
        yield Database(kind, connection, dialect)


@contextmanager
def _serving(setup, start, connect):
    """A server with no port, only a socket in a temporary folder. {} stands for that folder."""
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.geteuid() == 0 else None  # neither server will run as root
        if user:
            shutil.chown(folder, user)
        setup, start = ([word.format(folder) for word in line.split()] for line in (setup, start))
        with (log := Path(folder, "log")).open("w") as file:
            how = {"user": user, "cwd": folder, "stdout": file, "stderr": file}
            assert subprocess.run(setup, **how).returncode == 0, log.read_text()
            server = subprocess.Popen(start, **how)
        try:
            while not re.search("ready (to accept|for) connections", log.read_text()):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            with closing(connect(folder)) as connection:
                yield connection
        finally:
            server.terminate()
            server.wait()


@contextmanager
def postgres():
    """Each server yields a function that gives it with no tables."""
    import psycopg

    def emptied():
        connection.execute("DROP SCHEMA IF EXISTS main CASCADE; CREATE SCHEMA main")
        return Database("postgres", connection, "postgres")

    with _serving(
        "initdb --pgdata={}/data --username=main --auth=trust --encoding=UTF8 --no-locale",
        "postgres -D {0}/data -k {0} -c listen_addresses= -c fsync=off -c timezone=UTC",
        lambda folder: psycopg.connect(f"host={folder} user=main dbname=postgres", autocommit=True),
    ) as connection:
        yield emptied


@contextmanager
def mysql():
    import pymysql

    def emptied():
        database = Database("mysql", connection, "mysql")
        for statement in ("DROP DATABASE IF EXISTS main", "CREATE DATABASE main", "USE main"):
            database.run(statement)
        return database

    with _serving(
        "mysqld --no-defaults --datadir={}/data --initialize-insecure",
        "mysqld --no-defaults --datadir={0}/data --socket={0}/socket --skip-networking --mysqlx=0",
        lambda folder: pymysql.connect(unix_socket=f"{folder}/socket", user="root"),
    ) as connection:
        yield emptied


@contextmanager
def spark():
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.master": "local[1]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": folder,
        }
        with SparkSession.builder.config(map=settings).getOrCreate() as session:
            yield lambda: Spark("spark", session, "spark")
