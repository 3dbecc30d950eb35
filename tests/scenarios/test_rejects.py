"""Bad rows that are set aside on their way to a file."""

import csv

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

BAD_ROWS = b'id,qty,note\n1,5,a\n2,"1,5","two\nlines"\n3,7\n4,8,caf\xe9\n5,9,x,y\n6,,""\n'


def read_csv(path):
    with path.open(newline="", encoding="latin-1") as file:
        return list(csv.reader(file))


def count(report):
    return report["rowsRead"], report["rowsCopied"], report["rowsSkipped"]


@pytest.mark.parametrize("target", ["out.parquet", "out.csv"])
def test_each_kind_of_bad_row_keeps_its_text_and_place(penstock, tmp_path, target):
    (tmp_path / "in.csv").write_bytes(BAD_ROWS)
    assert count(penstock.copy("in.csv", target, "--type", "qty=int32", "--rejects", "bad.csv")) == (6, 2, 4)
    assert penstock.run("copy", target, "-").stdout == b'id,qty,note\n1,5,a\n6,,""\n'
    rejected = read_csv(tmp_path / "bad.csv")
    assert [row[:4] for row in rejected] == [
        ["id", "qty", "note", "_penstock_place"],
        ["2", "1,5", "two\nlines", 'in.csv, line 3, column "qty"'],
        ["3", "7", "", "in.csv, line 5"],
        ["4", "8", "café", 'in.csv, line 6, column "note"'],
        ["5", "9", "x,y", "in.csv, line 7"],
    ]
    assert rejected[1][4] == '"1,5" cannot be stored exactly as int32'


def test_typed_rows_are_numbered_across_row_groups(penstock, tmp_path):
    table = pa.table({"n": [300 if i % 2500 == 7 else 1 for i in range(6000)], "b": [b"\0"] * 6000})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=1000)
    penstock.copy("in.parquet", "out.csv", "--type", "n=int8", "--rejects", "bad.csv")
    assert [row[:3] for row in read_csv(tmp_path / "bad.csv")[1:]] == [
        ["300", "\\x00", f'in.parquet, row {row}, column "n"'] for row in (8, 2508, 5008)
    ]


def test_late_wider_value_is_not_rejected_and_nothing_is_counted_twice(penstock, tmp_path):
    lines = ["ragged" if i % 1000 == 0 else f"{i},{'007' if i == 149_990 else 5}" for i in range(150_000)]
    (tmp_path / "in.csv").write_text("id,v\n" + "\n".join(lines))
    report = penstock.copy("in.csv", "out.parquet", "--rejects", "bad.csv", "--jobs", 3)
    assert count(report) == (150_000, 149_850, 150)
    assert pq.read_table(tmp_path / "out.parquet")["v"][-10].as_py() == "007"
    assert [row[2] for row in read_csv(tmp_path / "bad.csv")[1:]] == [
        f"in.csv, line {i + 2}" for i in range(0, 150_000, 1000)
    ]


def test_default_limit_weighs_the_rows_of_all_files(penstock, tmp_path):
    (tmp_path / "in").mkdir()
    for i in range(20):
        (tmp_path / f"in/{i}.csv").write_text("a,b\n" + "1,2\n3,4\n5\n" * 100)
    assert count(penstock.copy("in/", "out.parquet", "--rejects", "bad.csv")) == (6000, 4000, 2000)


@pytest.mark.parametrize(("options", "n_rejected"), [([], 1001), (["--max-rejects", 3], 4)])
def test_too_many_fail_the_copy_and_are_shown(penstock, tmp_path, options, n_rejected):
    (tmp_path / "in.csv").write_text("a,b\n" + "1\n" * 5000)
    assert "--max-rejects" in penstock.refuse("in.csv", "out.parquet", "--rejects", "bad.csv", *options)
    assert len(read_csv(tmp_path / "bad.csv")) == 1 + n_rejected
    assert not (tmp_path / "out.parquet").exists()


def test_rejected_rows_leave_the_files_no_longer_than_asked(penstock, tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n1,2\n" + f"{'x' * 5000}\n" * 999 + "3,4\n" * 1000)
    penstock.copy("in.csv", "out/", "--target-format", "csv", "--file-rows", 1000, "--rejects", "bad.csv")
    assert [len(read_csv(path)) - 1 for path in sorted((tmp_path / "out").iterdir())] == [1, 1000]


def test_bad_bytes_in_a_column_that_is_left_out_do_not_hide_a_type(penstock, tmp_path):
    (tmp_path / "in.csv").write_bytes(b"n,note\n1,tea\n2.5,caf\xe9\n")
    penstock.copy("in.csv", "out.parquet", "--columns", "n")
    assert pq.read_table(tmp_path / "out.parquet")["n"].to_pylist() == [1, 2.5]
