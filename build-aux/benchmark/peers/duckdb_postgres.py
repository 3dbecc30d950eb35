from importlib.metadata import files

from benchmark.peers.duckdb import connection, copy, parquet_options

(scanner,) = (f for f in files("duckdb-extension-postgres-scanner") or [] if f.suffix == ".duckdb_extension")
connection.load_extension(str(scanner.locate()))


def to_parquet(uri: str, table: str, target: str, codec: str, n_jobs: int) -> None:
    copy(f"FROM postgres_scan($source, 'public', '{table}')", uri, target, parquet_options(codec), n_jobs)


def load(source: str, uri: str, table: str, n_jobs: int) -> None:
    connection.execute(f"SET threads = {n_jobs}; ATTACH '{uri}' AS server (TYPE postgres)")
    reader = "read_csv" if source.endswith(".csv") else "read_parquet"
    connection.execute(f"CREATE TABLE server.{table} AS FROM {reader}($source)", {"source": source})
