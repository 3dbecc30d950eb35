"""CSV that Penstock writes, read back by Python's csv module, DuckDB and Polars."""

import csv
import datetime
import random
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.spelling import as_csv, spell_column

TEXTS = [None, "", " ", "NULL", "\\N", "\\.", "D:\\new\\", 'a"b', "9,x\n9", "\r", "it's\t;", "größe 🚰"]


@pytest.fixture
def table(tmp_path):
    rng = random.Random(2)
    start = datetime.datetime(2025, 3, 30, 2, 30)
    n_rows = 20000
    rows = pa.table(
        {
            "order": range(-5, n_rows - 5),
            "net, gross": pa.array(
                [Decimal(rng.randint(-999, 999)) / 100 for _ in range(n_rows)], pa.decimal128(9, 2)
            ),
            'a"b]c': [rng.choice(TEXTS) for _ in range(n_rows)],
            "größe": [rng.choice([None, rng.lognormvariate(0, 30)]) for _ in range(n_rows)],
            "x.y": [start + datetime.timedelta(seconds=rng.random() * 1e6) for _ in range(n_rows)],
            "day": [start.date() - datetime.timedelta(days=row) for row in range(n_rows)],
            "flag": [rng.choice([None, True, False]) for _ in range(n_rows)],
            "long": ["".join(rng.choices(TEXTS[1:], k=rng.randrange(40))) for _ in range(n_rows)],
        }
    )
    pq.write_table(rows, tmp_path / "in.parquet", row_group_size=3000)
    return rows


def test_duckdb_and_polars_read_the_same_values(penstock, tmp_path, table):
    assert penstock.copy("in.parquet", "out.csv")["rowsCopied"] == table.num_rows
    frame = pl.from_arrow(table)
    assert pl.read_csv(tmp_path / "out.csv", schema=frame.schema, has_header=False, skip_lines=1).equals(
        frame
    )

    types = [str(kind) for kind in duckdb.from_arrow(table).types]
    found = duckdb.read_csv(tmp_path / "out.csv", dtype=types, allow_quoted_nulls=False)
    assert found.fetchall() == duckdb.from_arrow(table).fetchall()


@pytest.mark.parametrize(
    ("options", "dialect"),
    [
        ([], {}),
        *[(["--separator", mark], {"delimiter": mark}) for mark in ["\t", ".", "-", ":", " ", "e"]],
        (["--quote", "'"], {"quotechar": "'"}),
        (["--escape", "\\"], {"escapechar": "\\", "doublequote": False}),
        (["--quote", "", "--escape", "\\"], {"escapechar": "\\", "quoting": csv.QUOTE_NONE}),
    ],
)
def test_dialects(penstock, tmp_path, table, options, dialect):
    penstock.copy("in.parquet", "out.csv", "--null", "NIL", *options)
    with open(tmp_path / "out.csv", newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, strict=True, **dialect)
    assert header == table.column_names
    for found, column in zip(zip(*rows, strict=True), table.columns, strict=True):
        assert list(found) == ["NIL" if text is None else text for text in spell_column(column)]


def test_null_and_its_look_alikes_stay_apart(penstock, tmp_path):
    pq.write_table(pa.table({"s": TEXTS[:6], "n": [0, None, 1, 0, 1, 0]}), tmp_path / "in.parquet")

    def lines(*options):
        return penstock.run("copy", "in.parquet", "-", "--target-format", "csv", "--no-header", *options)

    assert lines().stdout == b',0\n"",\n ,1\nNULL,0\n\\N,1\n"\\.",0\n'
    assert lines("--null", "NULL").stdout == b'NULL,0\n"",NULL\n ,1\n"NULL",0\n\\N,1\n"\\.",0\n'
    assert lines("--null", "0").stdout == b'0,"0"\n"",0\n ,1\nNULL,"0"\n\\N,1\n"\\.","0"\n'
    assert lines("--quote", "").stderr.count("just like NULL") == 1


@pytest.mark.parametrize(("extension", "codec"), [("gz", "gzip"), ("zst", "zstd"), ("lz4", "lz4")])
def test_compressed_files(penstock, tmp_path, table, extension, codec):
    def read(name):
        return pa.input_stream(tmp_path / f"{name}.csv.{extension}", compression=codec).read()

    penstock.copy("in.parquet", f"all.csv.{extension}")
    assert read("all") == as_csv(table)

    pq.write_table(table.slice(0, 0), tmp_path / "empty.parquet")
    penstock.copy("empty.parquet", f"none.csv.{extension}", "--no-header")
    assert (tmp_path / f"none.csv.{extension}").stat().st_size > 0
    assert read("none") == b""


def test_utf16_has_one_byte_order_mark(penstock, tmp_path, table):
    penstock.copy("in.parquet", "out.csv", "--encoding", "UTF-16")
    assert (tmp_path / "out.csv").read_bytes() == as_csv(table).decode().encode("utf-16")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [("5 €", ["--encoding", "ISO-8859-1"], "U+20AC"), ("1,5", ["--quote", ""], "holds the separator")],
)
def test_what_the_dialect_cannot_hold_is_refused(penstock, tmp_path, text, options, cause):
    pq.write_table(pa.table({"n": range(900), "s": ["é"] * 899 + [text]}), tmp_path / "in.parquet")
    message = penstock.refuse("in.parquet", "out.csv", *options)
    assert 'row 900, column "s"' in message
    assert cause in message
    assert not (tmp_path / "out.csv").exists()


def test_a_thousand_columns(penstock, tmp_path):
    wide = pa.table({f"c{i}": [[row * i, f"{row % 5},"][i % 2] for row in range(300)] for i in range(1000)})
    pq.write_table(wide, tmp_path / "in.parquet")
    penstock.copy("in.parquet", "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == as_csv(wide)
