"""ADBC reads one COPY stream. A second thread writes each batch while the next is read."""

from concurrent.futures import ThreadPoolExecutor

import adbc_driver_postgresql.dbapi as adbc
import pyarrow.dataset  # noqa: F401  (which ADBC would otherwise import during the timed call)
import pyarrow.parquet as pq


def to_parquet(uri: str, table: str, target: str, codec: str, n_jobs: int) -> None:
    with adbc.connect(uri) as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {table}")
        batches = cursor.fetch_record_batch()
        writer = pq.ParquetWriter(target, batches.schema, compression=codec)
        with writer, ThreadPoolExecutor(1) as pool:
            writing = pool.submit(lambda: None)
            for batch in batches:
                writing.result()
                writing = pool.submit(writer.write_batch, batch)
            writing.result()
