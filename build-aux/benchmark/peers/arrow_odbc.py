"""arrow-odbc does not split tables, so it is handed the key ranges, and reads each on a thread."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import arrow_odbc
import pyarrow as pa
import pyarrow.parquet as pq


def _keep_doubles(schema: pa.Schema) -> pa.Schema:
    """It would take psqlODBC's doubles for single floats."""
    return pa.schema(
        field.with_type(pa.float64()) if field.type == pa.float32() else field for field in schema
    )


def to_parquet(connection_string: str, queries: list[str], target: str, codec: str, n_jobs: int) -> None:
    lock = threading.Lock()
    writer = None

    def copy(query: str) -> None:
        nonlocal writer
        connection = arrow_odbc.connect(connection_string)
        for batch in connection.read_arrow_batches(query, batch_size=16_384, map_schema=_keep_doubles):
            with lock:
                writer = writer or files.enter_context(
                    pq.ParquetWriter(target, batch.schema, compression=codec)
                )
                writer.write_batch(batch)

    with contextlib.ExitStack() as files, ThreadPoolExecutor(n_jobs) as pool:
        list(pool.map(copy, queries))
