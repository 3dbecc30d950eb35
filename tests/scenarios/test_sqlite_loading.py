"""What is particular to SQLite as a target. Python's sqlite3 reads the results."""

import contextlib
import datetime as dt
import math
import random
import sqlite3
import time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.database_fixtures import read_csv_text
from support.databases import SqliteDatabase


@pytest.fixture
def db(tmp_path):
    return SqliteDatabase("sqlite", tmp_path)


@pytest.fixture
def load(penstock, db, tmp_path):
    def append(columns, *arguments, status=0):
        """Appends to t, and returns the messages."""
        pq.write_table(pa.table(columns), tmp_path / "t.parquet")
        return penstock.run(
            "copy", "t.parquet", db.address, "--mode=append", *arguments, status=status
        ).stderr

    return append


def test_a_new_table_reads_back_as_it_was(penstock, db, load, tmp_path):
    columns = {
        "BOOLEAN": pa.array([True, None]),
        "INTEGER": pa.array([-(2**63), 2**63 - 1]),
        "REAL": pa.array([5e-324, -math.inf]),
        "DECIMAL(15,2)": pa.array([Decimal("9999999999999.99"), Decimal("-0.10")], pa.decimal128(15, 2)),
        "DECIMAL(18,0)": pa.array([10**18 - 1, None], pa.decimal128(18, 0)),
        "DECIMAL_TEXT(38,10)": pa.array([Decimal("-" + "9" * 28 + ".0123456789"), 0], pa.decimal128(38, 10)),
        "TEXT": pa.array(["007", "a\0b"]),
        "BLOB": pa.array([b"", b"\0\xff"]),
        "DATE": pa.array([dt.date.min, dt.date.max]),
        "TIME": pa.array([dt.time.max, dt.time.min]),
        "TIMESTAMP(9)": pa.array([1, -1], pa.timestamp("ns")),
        "TIMESTAMPTZ": pa.array([1_500_000, 0], pa.timestamp("us", "UTC")),
    }
    load(columns)
    assert [kind.upper() for _, kind, _ in db.columns("t")] == list(columns)
    assert db.fetch("SELECT datetime(TIMESTAMPTZ) FROM t")[0] == ("1970-01-01 00:00:01",)
    penstock.copy(db.address, "back.parquet", "--table=t")
    assert pq.read_table(tmp_path / "back.parquet").equals(pa.table(columns))


def test_prices_from_csv_are_numbers_unless_they_would_lose_digits(penstock, db, tmp_path):
    lines = ["a,b\n", *["9.50,9.50\n"] * 50_000]
    lines.insert(31_234, "10.25,1234567890123456.78\n")
    (tmp_path / "t.csv").write_text("".join(lines))
    penstock.copy("t.csv", db.address)
    assert db.fetch("SELECT a, b FROM t ORDER BY a DESC LIMIT 1") == [(10.25, "1234567890123456.78")]


ZONED = "2025-06-01T12:00:00+05:30"
WIDE = pa.decimal128(38, 10)
# What is declared, the source's type, what is given, what should be stored, and what should be refused.
AFFINITIES = [
    ("INTEGER", pa.string(), ["7", "-7.0"], [7, -7], ["007", "+7", "1,5", "1.5", str(2**63)]),
    ("NUMERIC", pa.string(), ["1.50", "1e3"], [1.5, 1000], ["007", "0." + "1" * 30, "n/a", "NaN"]),
    (
        "STRING",
        pa.string(),
        ["n/a", "7", "1.5", "0x1F"],
        ["n/a", 7, 1.5, "0x1F"],
        ["1.50", "1e3", " 7", "7.0"],
    ),
    ("", pa.string(), ["007"], ["007"], []),
    ("DECIMAL", WIDE, [Decimal("0.1"), 2**63 - 1], [0.1, 2**63 - 1], [Decimal("1" * 20 + ".1")]),
    ("DECIMAL(38,10)", WIDE, [Decimal("123456.789")], [123456.789], [Decimal("123456789.0123456789")]),
    ("REAL", pa.int64(), [2**53, 2**62], [2.0**53, 2.0**62], [2**53 + 1, 10**17 + 20, 2**63 - 1]),
    ("REAL", pa.float64(), [math.inf], [math.inf], [math.nan, -0.0]),
    ("", pa.float64(), [2.0], [2.0], [math.nan]),
    ("TEXT", pa.float64(), [0.1 + 0.2, math.nan], ["0.30000000000000004", "NaN"], []),
    ("NUMERIC", pa.uint64(), [2**63 - 1], [2**63 - 1], [2**64 - 1]),
    ("", pa.uint64(), [2**64 - 1], [str(2**64 - 1)], []),
    ("DATETIME", pa.string(), [ZONED], [ZONED], ["2025-02-30 00:00:00"]),
    ("DATETIME", pa.int64(), [1700000000], [1700000000], []),
]


@pytest.mark.parametrize(("declared", "kind", "given", "stored", "refused"), AFFINITIES)
def test_affinity_changes_nothing(db, load, tmp_path, declared, kind, given, stored, refused):
    db.execute(f"CREATE TABLE t (v {declared})")
    load({"v": pa.array([*refused, *given, None], kind)}, "--rejects=bad.csv")
    assert repr(db.fetch("SELECT v FROM t")) == repr([(value,) for value in [*stored, None]])
    if refused:
        assert len(read_csv_text((tmp_path / "bad.csv").read_bytes())["v"]) == len(refused)


def test_minus_zero_loses_its_sign_only_on_request(db, load):
    columns = {"v": pa.array([-0.0], pa.float32())}
    assert "--allow round" in load(columns, status=1)
    assert "1 value was changed" in load(columns, "--allow=round")
    assert db.rows("t") == [(0.0,)]


def test_no_random_text_is_respelled(db, load):
    chance = random.Random(1)
    values = ["".join(chance.choices("0115.eE+- \v", k=chance.randint(0, 5))) for _ in range(2000)]
    db.execute("CREATE TABLE t (id INTEGER, v STRING)")
    load({"id": range(len(values)), "v": values}, "--rejects=bad.csv", "--max-rejects=2000")
    rows = db.rows("t")
    assert 1000 < len(rows) < len(values)
    assert [str(value) for _, value in rows] == [values[number] for number, _ in rows]


@pytest.mark.parametrize("clause", ["IGNORE", "REPLACE", "ROLLBACK"])
def test_conflict_clauses_drop_no_row(db, load, clause):
    db.execute(f"CREATE TABLE t (id INT UNIQUE ON CONFLICT {clause})")
    assert 'row 46, column "id"' in load({"id": [*range(45), 3, *range(45, 99)]}, status=1)
    assert db.rows("t") == []


def test_a_trigger_keeps_its_own_conflict_clause(db, load):
    db.execute(
        "CREATE TABLE t (v)",
        "CREATE TABLE seen (v UNIQUE)",
        "CREATE TRIGGER note AFTER INSERT ON t BEGIN INSERT OR IGNORE INTO seen VALUES (new.v); END",
    )
    load({"v": [1, 1]})
    assert (db.rows("t"), db.rows("seen")) == ([(1,), (1,)], [(1,)])


def test_strict_tables_and_keys(db, load):
    db.execute(
        "CREATE TABLE parent (id INTEGER PRIMARY KEY)",
        "CREATE TABLE t (id INT PRIMARY KEY REFERENCES PARENT, v ANY, w INT AS (id * 2))"
        " STRICT, WITHOUT ROWID",
    )
    assert "NULL" in load({"id": [1, None]}, "--into=parent", status=1)
    load({"id": [1, 2]}, "--into=parent")
    assert "row 2" in load({"id": [1, 3], "v": ["a", "b"]}, status=1)
    load({"id": [1], "v": ["1"], "w": [0]})
    load({"id": [1, 2], "v": ["007", "1.50"]}, "--mode=upsert")
    assert db.rows("t") == [(1, "007", 2), (2, "1.50", 4)]
    assert "refers to" in load({"id": [1]}, "--into=parent", "--mode=replace", status=1)


def test_a_copy_within_sqlite_keeps_declarations_and_spellings(penstock, db):
    db.execute(
        "CREATE TABLE a (m INTEGER, d DATETIME, p DECIMAL(5,1), u, s VARCHAR(2) NOT NULL, r DOUBLE)",
        """INSERT INTO a VALUES (1, '2025-01-01T10:00:00Z', 1.25, 1, 'long', 'n/a'),
            ('n/a', '2025-01-01T10:00:00+02:00', 3, 2, '007', 5.0), (2.5, NULL, NULL, NULL, '', 1e300)""",
    )
    for mode in ("create", "replace"):
        penstock.copy(db.address, db.address, "--table=a", "--into=b", f"--mode={mode}")
        assert db.columns("b") == db.columns("a")
        assert repr(db.rows("b")) == repr(db.rows("a"))


def test_a_copy_within_sqlite_keeps_each_values_kind(penstock, db):
    values = [1, 1.0, -0.0, math.inf, "1", "", "'", "\\x00", b"", b"\0", None, 2**63 - 1]
    db.execute("CREATE TABLE a (u, b BLOB, t TEXT, n NUMERIC)")
    db.insert("a", [("x", b"x", "x", 1)] * 5000 + [(value,) * 4 for value in values])
    for mode in ("create", "replace"):
        penstock.copy(db.address, db.address, "--table=a", "--into=b", f"--mode={mode}")
        assert repr(db.fetch("SELECT * FROM b")[4999:]) == repr(db.fetch("SELECT * FROM a")[4999:])


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_table_appended_to_itself_outgrows_the_cache(penstock, db, journal):
    db.execute(
        f"PRAGMA journal_mode = {journal}",
        """CREATE TABLE t AS WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 10000)
            SELECT n, zeroblob(4000) AS filler FROM c""",
    )
    penstock.copy(f"sqlite:{db.path.name}", db.address, "--table=t", "--mode=append", timeout=25)
    assert db.fetch("SELECT count(*), count(DISTINCT n) FROM t") == [(20_000, 10_000)]


def test_utf16(penstock, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "wide.db")) as connection:
        connection.executescript("PRAGMA encoding = 'UTF-16be'; CREATE TABLE t (v TEXT)")
        (tmp_path / "t.csv").write_text("v\n\U0001f6b0\n\uffff\n")
        penstock.copy("t.csv", "wide.db", "--mode=append", "--rejects=bad.csv")
        penstock.copy("wide.db", "wide.db", "--table=t", "--into=u")
        assert connection.execute("SELECT v FROM u").fetchall() == [("\U0001f6b0",)]


def test_only_a_successful_copy_leaves_a_new_file(penstock, tmp_path):
    (tmp_path / "t.csv").write_text("id\n1\n1\n")
    penstock.copy("t.csv", "new.db", "--dry-run")
    assert "UNIQUE" in penstock.refuse("t.csv", "new.db", "--key=id")
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
    (tmp_path / "empty.db").touch()
    penstock.refuse("t.csv", "empty.db", "--key=id")
    assert (tmp_path / "empty.db").exists()


@pytest.mark.parametrize("rival", ["BEGIN IMMEDIATE", "BEGIN"])
def test_a_writer_or_reader_is_waited_for(penstock, db, tmp_path, rival):
    db.execute("CREATE TABLE t (id INTEGER)")
    (tmp_path / "t.csv").write_text("id\n1\n")
    with contextlib.closing(db.connect()) as connection:
        connection.execute(rival)
        connection.execute("SELECT * FROM t")
        process = penstock.start("copy", "t.csv", db.address, "--mode=append")
        time.sleep(0.3)
        assert process.poll() is None
    assert (process.communicate(timeout=20), process.returncode)[1] == 0
    assert db.rows("t") == [(1,)]


def test_conditions_columns_and_bad_values_in_a_source(penstock, db, tmp_path):
    db.execute("CREATE TABLE t (n, s)", "INSERT INTO t VALUES (1, 'a'), (2, CAST(x'ff' AS TEXT)), (3, 'c')")
    query = ["--query=SELECT * FROM t -- all\n;", "--where=n > 1 -- most", "--columns=S"]
    assert penstock.copy(db.address, "t.csv", *query, "--rejects=bad.csv")["rowsSkipped"] == 1
    assert (tmp_path / "t.csv").read_text() == "s\nc\n"
    assert "no such column" in penstock.refuse(db.address, "u.csv", "--table=t", "--columns=x", status=2)
