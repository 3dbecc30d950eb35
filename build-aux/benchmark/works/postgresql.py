"""PostgreSQL to Parquet, against three peers and the cost of merely receiving the rows."""

import itertools

from benchmark.contest import PENSTOCK, Bench, Contender, Outcomes, rows_of
from benchmark.datasets import Dataset
from benchmark.measure import run_program
from benchmark.report import Section, Target, ratios
from benchmark.tables import SOURCE, load_postgresql, start_postgresql
from support.postgres import Postgres
from workspace import build, prepare

PEERS = ("DuckDB", "ADBC", "ConnectorX")
FLOOR = "COPY, discarded"


def _range_queries(server: Postgres, n_ranges: int) -> list[str]:
    ((n_pages,),) = server.sql(f"SELECT relpages FROM pg_class WHERE relname = '{SOURCE}'")
    bounds = [n_pages * i // n_ranges for i in range(n_ranges + 1)]
    return [
        f"SELECT * FROM {SOURCE} WHERE ctid >= '({first},0)' AND ctid < '({end},0)'"
        for first, end in itertools.pairwise(bounds)
    ]


def _floor(server: Postgres, queries: list[str]) -> Contender:
    """The program counts the rows, and fails unless they are all there."""
    program = build("release") / "build-aux/benchmark/discard-copy"
    ((n_rows,),) = server.sql(f"SELECT count(*) FROM {SOURCE}")
    return Contender(FLOOR, lambda _: run_program(program, server.uri(), str(n_rows), *queries), lambda _: 0)


def _unload(bench: Bench, dataset: Dataset) -> Outcomes:
    with start_postgresql() as server:
        load_postgresql(server, dataset)
        uri, queries = server.uri(), _range_queries(server, bench.n_jobs)
        options = [f"--table={SOURCE}", f"--compression={bench.codec}"]
        contenders = [
            Contender(PENSTOCK, lambda target: bench.copy(uri, target, *options), rows_of(dataset)),
            bench.library(
                "DuckDB", "duckdb-postgres", "duckdb_postgres.to_parquet", dataset, uri=uri, table=SOURCE
            ),
            bench.library("ADBC", "adbc", "adbc.to_parquet", dataset, uri=uri, table=SOURCE),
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
