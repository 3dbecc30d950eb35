"""ConnectorX is handed its ranges: on PostgreSQL, splitting on a column scans the table once for each."""

import connectorx
import pyarrow.parquet as pq


def to_parquet(uri: str, queries: list[str], target: str, codec: str, n_jobs: int) -> None:
    batches = connectorx.read_sql(uri, queries, return_type="arrow_stream", batch_size=65_536)
    with pq.ParquetWriter(target, batches.schema, compression=codec) as writer:
        for batch in batches:
            writer.write_batch(batch)
