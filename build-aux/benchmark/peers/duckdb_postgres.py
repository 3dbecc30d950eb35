from importlib.metadata import files

from benchmark.peers.duckdb import connection, copy, parquet_options

(scanner,) = (f for f in files("duckdb-extension-postgres-scanner") or [] if f.suffix == ".duckdb_extension")
connection.load_extension(str(scanner.locate()))


def to_parquet(uri: str, table: str, target: str, codec: str, n_jobs: int) -> None:
    copy(f"FROM postgres_scan($source, 'public', '{table}')", uri, target, parquet_options(codec), n_jobs)
