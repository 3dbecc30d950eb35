"""The benchmark's verdicts are worth only as much as its inputs and its check of the outputs."""

import duckdb
import pytest

from benchmark.contest import PENSTOCK, Bench
from benchmark.datasets import Dataset
from benchmark.report import Target
from benchmark.shapes import SHAPES
from benchmark.values import WrongOutputError, check_rows
from benchmark.works import WORKS
from support.program import BINARY

ROWS = """
    SELECT range AS id, (range / 4)::DECIMAL(9, 2) AS price, range / 7 AS ratio,
        nullif(range % 3, 0)::TEXT AS note
    FROM range(100)
"""


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("FROM rows WHERE id <> 50", "99 rows"),
        ("SELECT * REPLACE (price + (id = 50)::INT * 0.001 AS price) FROM rows", "values"),
        ("SELECT * REPLACE (if(id = 50, nextafter(ratio, 99), ratio) AS ratio) FROM rows", "values"),
        ("SELECT * REPLACE (if(id = 51, '', note) AS note) FROM rows", "values"),
        ("SELECT * REPLACE (if(id IN (1, 2), 3 - id, id) AS id) FROM rows", "values"),
        ("FROM rows ORDER BY if(id IN (1, 2), 3 - id, id)", "order"),
        ("SELECT * RENAME (note AS remark) FROM rows", "columns"),
    ],
)
def test_the_check_notices_one_small_change(tmp_path, suffix, query, complaint):
    source, same, changed = (tmp_path / name for name in ("a.parquet", f"b.{suffix}", f"c.{suffix}"))
    for path, rows in ((source, ROWS), (same, ROWS), (changed, f"WITH rows AS ({ROWS}) {query}")):
        duckdb.sql(f"COPY ({rows}) TO '{path}'")

    check_rows(same, source, in_order=True)
    with pytest.raises(WrongOutputError, match=complaint):
        check_rows(changed, source, in_order=True)


def test_the_seed_decides_the_rows(tmp_path):
    first, again, other = (
        Dataset(tmp_path, "text", 0.001, seed, "duckdb").rows().read_all() for seed in (1, 1, 2)
    )
    assert first == again
    assert first != other


def test_verdicts():
    assert Target("", [1, 4.5], "at least", 2, on_average=True).cells()[2:] == ["2.12", "met"]
    assert Target("", [1, 4.5], "at least", 2).cells()[2:] == ["1.00", "**missed**"]
    assert Target("", [1, 4.5], "at most", 2).cells()[2:] == ["4.50", "**missed**"]
    assert Target("", [4.5, None], "at least", 2).cells()[2:] == ["", "not measured"]


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_copied_exactly(tmp_path, shape):
    dataset = Dataset(tmp_path, shape, scale=0.02, seed=7, parquet_writer="duckdb")
    bench = Bench(BINARY, tmp_path, [dataset], "snappy", n_jobs=2, n_rounds=1, with_peers=False)
    for work in ("csv-to-parquet", "parquet-to-csv"):
        outcome = WORKS[work](bench).cases[shape][PENSTOCK]
        assert outcome.problem == ""
        assert outcome.output_bytes > 0
