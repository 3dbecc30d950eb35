"""What a person or a script sees of `penstock copy` and `penstock show`."""

import json
import os
import pty
import re
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture(autouse=True)
def source(tmp_path):
    (tmp_path / "in.csv").write_text('id,price,note\n1,12.50,"red\x1b[31m\nline"\n2,,größe\n')


def test_summary_is_one_line(penstock):
    result = penstock.run("copy", "in.csv", "out.parquet")
    assert re.fullmatch(
        r"Copied 2 rows in [\d.]+ s \([\d.]+ MB/s\) to 1 file of .*\n", result.stdout.decode()
    )
    assert result.stderr == ""
    quiet = penstock.run("copy", "in.csv", "quiet.parquet", "--quiet")
    assert (quiet.stdout, quiet.stderr) == (b"", "")


def test_json_reports_success_and_failure(penstock, tmp_path):
    report = penstock.copy("in.csv", "out.parquet")
    assert report | {"milliseconds": 0} == {
        "status": "Succeeded",
        "rowsRead": 2,
        "rowsCopied": 2,
        "rowsSkipped": 0,
        "rowsResumed": 0,
        "valuesChanged": 0,
        "bytesWritten": (tmp_path / "out.parquet").stat().st_size,
        "filesWritten": 1,
        "milliseconds": 0,
        "notices": [],
    }
    report = penstock.copy("missing.csv", "other.parquet", status=1)
    assert (report["status"], report["rowsCopied"]) == ("Failed", 0)
    assert report["error"] == "missing.csv: no such file or folder"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in.csv"], "address is missing"),
        (["in.csv", "b.csv", "c.csv"], "put a glob in quotes"),
        (["in.csv", "out.parquet", "--frobnicate"], "--frobnicate"),
        (["in.csv", "out.xyz"], "--target-format"),
        (["in.csv", "out.parquet", "--mode", "merge"], "create, append, replace"),
        (["in.csv", "out.parquet", "--mode", "append"], "folder"),
        (["in.csv", "out.parquet", "--jobs", "0"], "--jobs"),
        (["in.csv", "out.parquet", "--memory", "lots"], "a size such as"),
        (["in.csv", "out.parquet", "--memory", "1MB"], "at least"),
        (["in.csv", "out.parquet", "--compression", "rar"], "rar"),
        (["in.csv", "out.csv", "--compression", "zstd"], ".csv.zst"),
        (["in.csv", "out.parquet.gz"], "its own pages"),
        (["in.csv", "out.parquet", "--file-rows", "5"], "need a folder"),
        (["in.csv", "out.parquet", "--table", "t"], "for a database"),
        (["in.csv", "out.parquet", "--separator", "ab"], "one ASCII character"),
        (["in.csv", "out.parquet", "--encoding", "latin1//IGNORE"], "not a known encoding"),
        (["in.csv", "out.parquet", "--type", "cost=int32"], "no such column"),
        (["in.csv", "out.parquet", "--type", "id=decimal(39,0)"], "not a type"),
        (["in.csv", "out.parquet", "--columns", "id,cost"], "no such column"),
        (["in.csv", "out.csv", "--rename", "id=note"], "two columns"),
        (["in.csv", "out.csv", "--rejects", "./in.csv"], "has to differ"),
        (["in.csv", "out.csv", "--rejects", "sub/../out.csv"], "has to differ"),
        (["in.csv", "-", "--json"], "standard output"),
        (["in.csv", "s3://bucket/key.csv"], "No connector"),
    ],
)
def test_wrong_call(penstock, tmp_path, arguments, cause):
    assert cause in penstock.refuse(*arguments, status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_wrong_call_has_a_json_report_too(penstock):
    report = penstock.copy("in.csv", "out.csv", "--jobs", 0, status=2)
    assert (report["status"], report["error"][:6]) == ("Failed", "--jobs")


def test_names_and_values_are_shown_without_a_locale(penstock, tmp_path):
    (tmp_path / "ü.csv").write_text("größe\né\n")
    message = penstock.refuse("ü.csv", "out.parquet", "--type", "größe=int8", env={"LC_ALL": "C"})
    assert 'ü.csv, line 2, column "größe": "é"' in message


def test_help(penstock):
    assert b"copy " in penstock.run("--help").stdout
    assert "Commands:" in penstock.run(status=2).stderr
    text = penstock.run("copy", "--help").stdout.decode()
    assert all(word in text for word in ["SOURCE TARGET", "--compression", "postgresql://", "Examples:"])


def test_show_keeps_control_characters_off_the_terminal(penstock):
    assert penstock.run("show", "in.csv").stdout.decode().splitlines() == [
        "COLUMN  TYPE",
        "id      int64",
        "price   decimal(18,2)",
        "note    text",
        "",
        "id  price  note",
        "1   12.50  red␛[31m␊line",
        "2   NULL   größe",
    ]


def test_show_as_json(penstock, tmp_path):
    pq.write_table(pa.table({"n": pa.array([1, None, 3], pa.int16())}), tmp_path / "in.parquet")
    assert json.loads(penstock.run("show", "in.parquet", "--rows", 2, "--json").stdout) | {
        "columns": None
    } == {
        "columns": None,
        "estimatedRows": 3,
        "rows": [["1"], [None]],
    }


def test_progress_bar_on_a_terminal(penstock):
    primary, secondary = pty.openpty()
    streams = {"stdin": subprocess.PIPE, "stderr": secondary}
    with penstock.start("copy", "-", "out.csv", env={"TERM": "xterm"}, **streams) as process:
        os.close(secondary)
        process.stdin.write(b"id\n" + b"1\n" * 500_000)
        process.stdin.flush()
        shown = b""
        while not re.search(rb"\r\x1b\[K[1-9]\d* rows  [\d.]+ MB/s", shown):
            shown += os.read(primary, 1000)
        assert process.communicate()[0].startswith(b"Copied 500000 rows")
    os.close(primary)
