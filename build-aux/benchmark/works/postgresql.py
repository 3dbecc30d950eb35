"""PostgreSQL to Parquet, against three peers and the cost of merely receiving the rows."""

import itertools

from benchmark.contest import PENSTOCK, Bench, Contender, Outcomes, rows_of
from benchmark.datasets import Dataset
from benchmark.measure import run_program
from benchmark.report import Section, Target, ratios
from benchmark.values import column_types
from support.postgres import Postgres
from workspace import build, prepare

PEERS = ("DuckDB", "ADBC", "ConnectorX")
FLOOR = "COPY, discarded"
TABLE = "source"
TYPE_NAMES = {"DOUBLE": "double precision", "VARCHAR": "text"}


def _load(server: Postgres, dataset: Dataset) -> None:
    """Leaves the table frozen and analysed, so that the first reader has no more to do than the last."""
    types = column_types(dataset.parquet)
    columns = ", ".join(f"{name} {TYPE_NAMES.get(kind, kind)}" for name, kind in types.items())
    with server.connect(autocommit=False) as connection, dataset.csv.open("rb") as rows:
        connection.execute(f"CREATE UNLOGGED TABLE {TABLE} ({columns})")
        with connection.cursor().copy(f"COPY {TABLE} FROM STDIN (FORMAT csv, HEADER, FREEZE)") as copy:
            while block := rows.read(1 << 20):
                copy.write(block)
    server.sql(f"VACUUM ANALYZE {TABLE}")
    server.sql("CHECKPOINT")


def _range_queries(server: Postgres, n_ranges: int) -> list[str]:
    ((n_pages,),) = server.sql(f"SELECT relpages FROM pg_class WHERE relname = '{TABLE}'")
    bounds = [n_pages * i // n_ranges for i in range(n_ranges + 1)]
    return [
        f"SELECT * FROM {TABLE} WHERE ctid >= '({first},0)' AND ctid < '({end},0)'"
        for first, end in itertools.pairwise(bounds)
    ]


def _floor(server: Postgres, queries: list[str]) -> Contender:
    """The program counts the rows, and fails unless they are all there."""
    program = build("release") / "build-aux/benchmark/discard-copy"
    ((n_rows,),) = server.sql(f"SELECT count(*) FROM {TABLE}")
    return Contender(FLOOR, lambda _: run_program(program, server.uri(), str(n_rows), *queries), lambda _: 0)


def _unload(bench: Bench, dataset: Dataset) -> Outcomes:
    with Postgres(shared_buffers="2GB") as server:
        _load(server, dataset)
        uri, queries = server.uri(), _range_queries(server, bench.n_jobs)
        options = [f"--table={TABLE}", f"--compression={bench.codec}"]
        contenders = [
            Contender(PENSTOCK, lambda target: bench.copy(uri, target, *options), rows_of(dataset)),
            bench.library(
                "DuckDB", "duckdb-postgres", "duckdb_postgres.to_parquet", dataset, uri=uri, table=TABLE
            ),
            bench.library("ADBC", "adbc", "adbc.to_parquet", dataset, uri=uri, table=TABLE),
            bench.library(
                "ConnectorX", "connectorx", "connectorx.to_parquet", dataset, uri=uri, queries=queries
            ),
            _floor(server, queries),
        ]
        return bench.contest(f"{dataset.shape} from PostgreSQL", "rows.parquet", contenders)


def to_parquet(bench: Bench) -> Section:
    prepare("postgresql")
    cases = {dataset.shape: _unload(bench, dataset) for dataset in bench.datasets}
    targets = [
        Target("Speed over the fastest peer's", ratios(cases, "wall_seconds", PEERS, [PENSTOCK]), "above", 1),
        Target(
            "CPU over the thriftiest peer's", ratios(cases, "cpu_seconds", [PENSTOCK], PEERS), "at most", 0.5
        ),
        Target(
            "Time over discarding COPY", ratios(cases, "wall_seconds", [PENSTOCK], [FLOOR]), "at most", 1.3
        ),
    ]
    return Section("PostgreSQL to Parquet", cases, targets)
