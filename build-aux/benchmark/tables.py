"""Puts a dataset into a database, and checks what a tool has put there."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb

from benchmark.contest import Contender
from benchmark.datasets import Dataset
from benchmark.measure import Cost, run_program
from benchmark.values import WrongOutputError, check_rows, column_types
from support.mariadb import MariaDB
from support.postgres import Postgres

SOURCE = "source"
TARGET = "target"
DUMP = "dump.csv"  # the name to give Bench.contest() for tools that load TARGET
POSTGRESQL_TYPES = {"DOUBLE": "double precision", "VARCHAR": "text"}
MARIADB_TYPES = {"TIMESTAMP": "DATETIME(6)"}


def start_postgresql() -> Postgres:
    return Postgres(shared_buffers="2GB")


def start_mariadb() -> MariaDB:
    return MariaDB(innodb_buffer_pool_size="4G", innodb_log_file_size="1G")


def psql(server: Postgres, *commands: str) -> list[str]:
    """The command line that runs them in one transaction."""
    options = ["--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"]
    return [str(server.programs / "psql"), server.uri(), *options, *(f"--command={c}" for c in commands)]


def _key(dataset: Dataset) -> list[str]:
    return ["l_orderkey", "l_linenumber"] if dataset.shape == "lineitem" else ["id"]


def _types(dataset: Dataset, names: dict[str, str], with_lengths: bool) -> dict[str, str]:
    types = column_types(dataset.parquet)
    for name in (name for name, kind in types.items() if with_lengths and kind == "VARCHAR"):
        ((length,),) = duckdb.read_parquet(str(dataset.parquet)).aggregate(f"max(length({name}))").fetchall()
        types[name] = f"VARCHAR({length})"
    return {name: names.get(kind, kind) for name, kind in types.items()}


def postgresql_columns(dataset: Dataset, with_lengths: bool = False) -> str:
    return ", ".join(
        f"{name} {kind}" for name, kind in _types(dataset, POSTGRESQL_TYPES, with_lengths).items()
    )


def load_postgresql(server: Postgres, dataset: Dataset, for_odbc: bool = False) -> None:
    """Leaves the table frozen and analysed, so that the first reader has no more to do than the last.

    ODBC clients need a key to split the table by, and lengths to size their buffers by.
    """
    with server.connect(autocommit=False) as connection, dataset.csv.open("rb") as rows:
        connection.execute(f"CREATE UNLOGGED TABLE {SOURCE} ({postgresql_columns(dataset, for_odbc)})")
        with connection.cursor().copy(f"COPY {SOURCE} FROM STDIN (FORMAT csv, HEADER, FREEZE)") as copy:
            while block := rows.read(1 << 20):
                copy.write(block)
        if for_odbc:
            connection.execute(f"ALTER TABLE {SOURCE} ADD PRIMARY KEY ({', '.join(_key(dataset))})")
    server.sql(f"VACUUM ANALYZE {SOURCE}")
    server.sql("CHECKPOINT")


def load_mariadb(server: MariaDB, dataset: Dataset) -> None:
    types = _types(dataset, MARIADB_TYPES, with_lengths=True)
    columns = ", ".join(f"`{name}` {kind}" for name, kind in types.items())
    values = ", ".join(
        f"`{name}` = NULLIF(@{name}, '')" + (" = 'true'" if kind == "BOOLEAN" else "")
        for name, kind in types.items()
    )
    # Without these checks, InnoDB fills an empty table in bulk.
    server.sql(
        f"CREATE TABLE {SOURCE} ({columns}, PRIMARY KEY ({', '.join(_key(dataset))}));"
        " SET unique_checks = 0, foreign_key_checks = 0;"
        f" LOAD DATA INFILE %s INTO TABLE {SOURCE} CHARACTER SET utf8mb4"
        " FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' ESCAPED BY '' IGNORE 1 LINES"
        f" ({', '.join(f'@{name}' for name in types)}) SET {values};"
        f" ANALYZE TABLE {SOURCE}; SELECT count(*) FROM {SOURCE}",
        [str(dataset.csv)],
    )


def key_range_queries(sql: Callable[[str], Any], dataset: Dataset, n_ranges: int) -> list[str]:
    """Every shape's key is spread evenly."""
    key = _key(dataset)[0]
    ((last,),) = sql(f"SELECT max({key}) FROM {SOURCE}")
    bounds = [(last + 1) * i // n_ranges for i in range(n_ranges + 1)]
    return [
        f"SELECT * FROM {SOURCE} WHERE {key} >= {first} AND {key} < {end}"
        for first, end in itertools.pairwise(bounds)
    ]


def loading(
    server: Postgres,
    dataset: Dataset,
    name: str,
    load: Callable[[Path], Cost],
    need: str | None = None,
    appends: bool = False,
) -> Contender:
    """A tool that has to leave the dataset's rows in the table TARGET. `load` gets a scratch folder."""

    def run(scratch: Path) -> Cost:
        server.sql(f"DROP TABLE IF EXISTS {TARGET}")
        if appends:
            server.sql(f"CREATE TABLE {TARGET} ({postgresql_columns(dataset)})")
        server.sql("CHECKPOINT")
        return load(scratch.parent)

    def check(scratch: Path) -> int:
        if server.sql(f"SELECT relpersistence FROM pg_class WHERE relname = '{TARGET}'") != [("p",)]:
            raise WrongOutputError("there is no logged table")
        run_program(*psql(server, f"\\copy {TARGET} TO '{scratch}' (FORMAT csv, HEADER)"))
        check_rows(scratch, dataset.parquet, in_order=False)
        return int(server.sql(f"SELECT pg_table_size('{TARGET}')")[0][0])

    return Contender(name, run, check, need)
