"""PostgreSQL to Parquet through psqlODBC, against arrow-odbc and the cost of merely fetching the rows."""

from benchmark.contest import PENSTOCK, Bench, Contender, Outcomes, rows_of
from benchmark.datasets import Dataset
from benchmark.measure import run_program
from benchmark.report import Section, Target, ratios, within_memory
from benchmark.tables import SOURCE, key_range_queries, load_postgresql, start_postgresql
from support.postgres import SUPERUSER
from workspace import build, prepare

PEER = "arrow-odbc"
FLOOR = "Block cursor, discarded"

# All use the ANSI driver, the faster of the two. Penstock sets it up by itself. The others get a cursor,
# without which it holds the whole result.
TUNING = "UseDeclareFetch=1;Fetch=4096;Protocol=7.4-0;LFConversion=0;BoolsAsChar=0"


def _unload(bench: Bench, dataset: Dataset) -> Outcomes:
    program = build("release") / "build-aux/benchmark/discard-odbc"
    with start_postgresql() as server:
        load_postgresql(server, dataset, for_odbc=True)
        ((n_rows,),) = server.sql(f"SELECT count(*) FROM {SOURCE}")
        queries = key_range_queries(server.sql, dataset, bench.n_jobs)
        plain = (
            f"Driver=PostgreSQL ANSI;Server=127.0.0.1;Port={server.port};Database=postgres;UID={SUPERUSER}"
        )
        tuned = f"{plain};{TUNING}"
        # The others' ranges share no snapshot either.
        options = [f"--table={SOURCE}", "--source-quiet", f"--compression={bench.codec}"]
        contenders = [
            Contender(
                PENSTOCK, lambda target: bench.copy(f"odbc:{plain}", target, *options), rows_of(dataset)
            ),
            bench.library(
                PEER, PEER, "arrow_odbc.to_parquet", dataset, connection_string=tuned, queries=queries
            ),
            Contender(FLOOR, lambda _: run_program(program, tuned, str(n_rows), *queries), lambda _: 0),
        ]
        return bench.contest(f"{dataset.shape} through ODBC", "rows.parquet", contenders)


def to_parquet(bench: Bench) -> Section:
    prepare("postgresql", "odbc")
    cases = {dataset.shape: _unload(bench, dataset) for dataset in bench.datasets}
    targets = [
        Target("Speed over arrow-odbc's", ratios(cases, "wall_seconds", [PEER], [PENSTOCK]), "above", 1),
        Target("Time over discarding", ratios(cases, "wall_seconds", [PENSTOCK], [FLOOR]), "at most", 1.2),
        within_memory(cases),
    ]
    return Section("ODBC to Parquet", cases, targets)
