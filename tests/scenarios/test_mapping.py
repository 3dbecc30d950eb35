"""Choosing, renaming and converting columns on their way to a file."""

import datetime as dt
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def test_columns_are_chosen_ordered_and_renamed(penstock, tmp_path):
    (tmp_path / "in.csv").write_text('a,"net, gross",c\n1,2.50,x\n')
    options = ["--columns", '"net, gross",a', "--rename", "a=net, gross", "--rename", "net, gross=a"]
    penstock.copy("in.csv", "out.parquet", *options, "--type", "a=int8")
    table = pq.read_table(tmp_path / "out.parquet")
    assert list(table.to_pydict().items()) == [("a", [Decimal("2.50")]), ("net, gross", [1])]
    assert table.schema.types[1] == pa.int8()


@pytest.mark.parametrize(
    ("text", "type_name", "option", "expected", "n_changed"),
    [
        ("-2.345", "decimal(3,2)", ["--allow", "round"], Decimal("-2.35"), 1),
        ("2.5", "int8", ["--allow", "round"], 3, 1),
        ("9007199254740993", "float64", ["--allow", "round"], 2.0**53, 1),
        ("9999-12-31 23:59:59.9999999", "timestamp", ["--allow", "round"], dt.datetime.max, 1),
        ("2025-06-01 12:00:00+05:30", "timestamp", ["--allow", "utc"], dt.datetime(2025, 6, 1, 6, 30), 0),
        (
            "2025-06-01 12:00:00",
            "timestamptz",
            ["--allow", "utc"],
            dt.datetime(2025, 6, 1, 12, tzinfo=dt.UTC),
            0,
        ),
        ("infinity", "date", ["--infinity", "clamp"], dt.date.max, 1),
        ("-infinity", "timestamp", ["--infinity", "null"], None, 1),
    ],
)
def test_loss_is_refused_until_it_is_accepted(
    penstock, tmp_path, text, type_name, option, expected, n_changed
):
    (tmp_path / "in.csv").write_text(f"v\n{text}\n")
    arguments = ["in.csv", "out.parquet", "--type", f"v={type_name}"]
    assert " ".join(option) in penstock.refuse(*arguments)
    assert penstock.copy(*arguments, *option)["valuesChanged"] == n_changed
    assert pq.read_table(tmp_path / "out.parquet")["v"].to_pylist() == [expected]


def test_rounding_does_not_accept_what_is_out_of_range(penstock, tmp_path):
    (tmp_path / "in.csv").write_text("v\n127.5\n")
    assert "127.5" in penstock.refuse("in.csv", "out.parquet", "--type", "v=int8", "--allow", "round")


def test_dry_run_describes_and_leaves_nothing(penstock, tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n1,2\n3,4\n5,6\n")
    options = ["--type", "b=int8", "--file-rows", 2, "--rejects", "bad.csv", "--dry-run"]
    report = penstock.copy("in.csv", "new/out/", *options)
    assert [(column["targetType"], len(column["risks"])) for column in report["columns"]] == [
        ("int64", 0),
        ("int8", 2),
    ]
    assert (report["estimatedRows"], report["rowsCopied"]) == (3, 0)
    assert "2 files" in report["route"]
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_corrected_rejects_join_a_folder_in_its_types(penstock, tmp_path):
    (tmp_path / "in.csv").write_text("code,price,day\n007,1.25,2025-01-31\n12,3\n")
    penstock.copy("in.csv", "out/", "--rejects", "bad.csv")
    assert penstock.copy("bad.csv", "out/", "--mode", "append")["notices"] == []
    first, second = map(pq.read_table, sorted((tmp_path / "out").iterdir()))
    assert first.schema == second.schema
    assert second.to_pylist() == [{"code": "12", "price": Decimal("3.00"), "day": None}]


@pytest.mark.parametrize("value", ["1.5", "02134"])
def test_append_refuses_what_the_folder_cannot_hold(penstock, tmp_path, value):
    penstock.copy("-", "out/", stdin=b"n\n1\n")
    message = penstock.refuse("-", "out/", "--mode", "append", stdin=f"n\n{value}\n".encode())
    assert f'"{value}" cannot be stored exactly as int64' in message


def test_append_converts_typed_columns_and_tells_of_new_ones(penstock, tmp_path):
    penstock.copy("-", "out/", stdin=b"n\n1.5\n")
    pq.write_table(pa.table({"n": pa.array([2], pa.int8()), "more": ["x"]}), tmp_path / "in.parquet")
    assert "other columns" in penstock.copy("in.parquet", "out/", "--mode", "append")["notices"][0]
    assert duckdb.sql(f"SELECT n::text FROM '{tmp_path}/out/*.parquet'").fetchall() == [("1.5",), ("2.0",)]
    assert pq.read_schema(max((tmp_path / "out").iterdir())).types[0] == pa.decimal128(18, 1)
