"""SQLite as a source. Python's sqlite3 writes the databases."""

import contextlib
import datetime as dt
import math
import random
import signal
import sqlite3
import threading
import time
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from support.database_fixtures import Copier, finish_stalled, read_csv_text, wait_until

# More than are looked at before the copy starts.
N_ROWS = 20_000


class Sqlite(Copier):
    def __init__(self, penstock):
        super().__init__(penstock, "sqlite:shop.data")
        self.path = penstock.folder / "shop.data"

    def connect(self):
        connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA synchronous = off")
        return contextlib.closing(connection)

    def sql(self, script):
        with self.connect() as connection:
            connection.executescript(script)

    def create(self, columns, rows, options=""):
        with self.connect() as connection:
            connection.execute("BEGIN")
            connection.execute(f"CREATE TABLE t ({columns}) {options}")
            connection.executemany(f"INSERT INTO t VALUES ({','.join('?' * len(rows[0]))})", rows)
            connection.execute("COMMIT")


@pytest.fixture
def db(penstock):
    return Sqlite(penstock)


def same(values):
    return values, values


# What is declared, the type that it should get, what is stored, and what should arrive.
CASES = [
    ("INTEGER", pa.int64(), *same([-(2**63), 2**63 - 1, 0])),
    ("REAL", pa.float64(), *same([0.1, 5e-324, -math.inf, 1.7976931348623157e308])),
    ("TEXT", pa.string(), *same(["", " ", "NULL", "\\N", "a\0b", "007", "\U0001f6b0", 'a,"\r\n'])),
    ("BLOB", pa.binary(), *same([b"", b"\0\xff"])),
    ("", pa.int64(), *same([1, 2])),
    ("INTEGER", pa.string(), [1, "n/a", 2.5], ["1", "n/a", "2.5"]),
    ("INTEGER", pa.float64(), [2**53, 2.5], [2.0**53, 2.5]),
    ("", pa.string(), [2**53 + 1, 0.1], ["9007199254740993", "0.1"]),
    ("", pa.string(), [1, "007"], ["1", "007"]),
    ("TEXT", pa.binary(), ["é", b"\xff\0"], ["é".encode(), b"\xff\0"]),
    ("BOOLEAN", pa.bool_(), [1, 0], [True, False]),
    ("BOOLEAN", pa.int64(), *same([0, 1, 7, -3])),
    ("TINYINT(1)", pa.int64(), *same([0, 1])),
    ("DECIMAL(5,2)", pa.decimal128(5, 2), [12.5, -999.99, 3], [*map(Decimal, ["12.50", "-999.99", "3.00"])]),
    ("numeric (38, 18)", pa.decimal128(38, 18), [2**63 - 1, 0.1], [Decimal(2**63 - 1), Decimal("0.1")]),
    ("DECIMAL(5,2)", pa.float64(), *same([12.5, 19.999])),
    ("DECIMAL(5,2)", pa.float64(), *same([12.5, 0.1 + 0.2])),
    ("DECIMAL(5,2)", pa.int64(), *same([1, 1000])),
    ("DATE", pa.date32(), ["0007-05-06", "2024-02-29"], [dt.date(7, 5, 6), dt.date(2024, 2, 29)]),
    ("DATE", pa.string(), *same(["2024-02-29", "0000-00-00"])),
    ("DATE", pa.string(), *same(["2024-02-29", "infinity"])),
    ("DATE", pa.string(), *same(["2024-02-29", "2024-02-29 12:00:00"])),
    ("TIME", pa.time64("us"), ["02:30:00.25"], [dt.time(2, 30, 0, 250000)]),
    (
        "DATETIME",
        pa.timestamp("us"),
        ["2025-03-30 02:30:00", "9999-12-31T23:59:59.999999"],
        [dt.datetime(2025, 3, 30, 2, 30), dt.datetime.max],
    ),
    (
        "TIMESTAMP",
        pa.timestamp("us", "UTC"),
        ["2025-06-01 12:00:00+05:30"],
        [dt.datetime(2025, 6, 1, 6, 30, tzinfo=dt.UTC)],
    ),
    ("DATETIME", pa.string(), *same(["2025-06-01 12:00:00", "2025-06-01 12:00:00Z"])),
    ("DATETIME", pa.string(), *same(["2025-06-01 12:00:00", "2025-06-01 12:00:00.1234567"])),
    ("DATETIME", pa.int64(), *same([1748779200])),
    ("DATE", pa.date32(), [None], [None]),
]


@pytest.mark.parametrize("n_before", [0, N_ROWS], ids=["early", "late"])
def test_each_column_gets_a_type_that_holds_all_its_values(db, n_before):
    def lengthen(values):
        return values[:1] * n_before + values + [None] * (10 - len(values))

    columns = ", ".join(f"c{i} {case[0]}" for i, case in enumerate(CASES))
    db.create(columns, list(zip(*(lengthen(case[2]) for case in CASES), strict=True)))
    for source in ("--table=t", "--query=SELECT * FROM t"):
        table = db.to_parquet(source, env={"TZ": "Europe/Berlin"})
        for column, (declared, arrow_type, stored, expected) in zip(table.columns, CASES, strict=True):
            assert column.type == arrow_type, (declared, stored)
            assert column.to_pylist() == lengthen(expected), (declared, stored)


def test_standard_output_needs_no_second_try(db):
    last = [(2**63 - 1, 19.999, 7), (0.1, "n/a", None), (b"\0\xff", 3, 0), ("a\0b", None, ""), ("", -0.05, 1)]
    db.create("a INTEGER, b DECIMAL(5,2), c BOOLEAN", [(1, 12.5, 1)] * N_ROWS + last)
    output = db.penstock.run("copy", db.address, "-", "--target-format=csv", "--table=t").stdout
    assert read_csv_text(output) == {
        "a": ["1"] * N_ROWS + ["9223372036854775807", "0.1", "\\x00ff", "a\0b", ""],
        "b": ["12.50"] * N_ROWS + ["19.999", "n/a", "3.00", None, "-0.05"],
        "c": ["1"] * N_ROWS + ["7", None, "0", "", "1"],
    }


def test_text_that_is_not_utf8(db):
    db.create("x TEXT", [("é",)] * N_ROWS)
    db.sql("INSERT INTO t VALUES (CAST(x'636166e9' AS TEXT))")
    assert db.to_parquet("--table=t")["x"].to_pylist() == ["é".encode()] * N_ROWS + [b"caf\xe9"]
    message = db.refuse("--table=t", suffix="csv").replace("20,001", "20001")
    assert 't, row 20001, column "x": "caf\\xE9" is not UTF-8' in message


def test_utf16_databases(db):
    db.sql("PRAGMA encoding = 'UTF-16be'; CREATE TABLE t (x TEXT); INSERT INTO t VALUES ('é\U0001f6b0')")
    assert db.to_csv("--table=t") == {"x": ["é\U0001f6b0"]}
    db.sql("INSERT INTO t VALUES (CAST(x'd83d0041' AS TEXT))")
    assert "half of a UTF-16 pair" in db.refuse("--table=t")


def test_random_reals_become_exactly_their_decimals(db):
    dice = random.Random(1)
    shapes = [(4, 4), (9, 2), (15, 5), (18, 0), (25, 10), (38, 20)]
    rows = [
        [
            Decimal(dice.randint(-(m := 10 ** dice.randint(1, min(p, 15)) - 1), m)).scaleb(-s)
            for p, s in shapes
        ]
        for _ in range(3000)
    ]
    db.create(", ".join(f"c{p} DECIMAL({p},{s})" for p, s in shapes), [[*map(float, row)] for row in rows])
    assert duckdb.read_parquet(str(db.to_file("parquet", "--table=t"))).fetchall() == [*map(tuple, rows)]


@pytest.mark.parametrize(
    "ids",
    [
        range(1, 60_001),
        range(-(2**63), -(2**63) + 60_000),
        range(2**63 - 60_000, 2**63),
        [-(2**63), *range(1, 60_001), 2**63 - 1],
        [n**3 for n in range(60_000)],
        [n for n in range(70_000) if n % 7],
    ],
    ids=["dense", "lowest", "highest", "outliers", "skewed", "gaps"],
)
def test_every_rowid_is_read_once_and_in_order(db, ids):
    db.create("id INTEGER PRIMARY KEY, name TEXT", [(n, f"row {n}") for n in ids])
    table = db.to_parquet("--table=t", "--jobs=3")
    assert table.to_pydict() == {"id": list(ids), "name": [f"row {n}" for n in ids]}
    assert [field.nullable for field in table.schema] == [False, True]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ("a TEXT PRIMARY KEY, b, c", "WITHOUT ROWID"),
        ("RowId, b, c", ""),
        ("rowid, _rowid_, oid", ""),
        ("a ANY, b INT, c INT", "STRICT"),
        ("a, b INT PRIMARY KEY, c", ""),
        ("a, b INTEGER PRIMARY KEY DESC, c", ""),
    ],
)
def test_tables_whose_rowid_is_missing_or_hidden(db, columns, options):
    rows = [(f"{n:05}", None, n % 3) for n in range(N_ROWS)]
    db.create(columns, rows, options)
    assert [tuple(row.values()) for row in db.to_parquet("--table=t").to_pylist()] == rows


def test_views_queries_and_virtual_tables(db):
    db.create("id INTEGER, twice AS (id * 2)", [(n,) for n in range(N_ROWS)])
    db.sql("""
        CREATE VIEW v AS SELECT twice, id / 2.0 AS half FROM t;
        CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('hello');
        CREATE TABLE empty (a INTEGER NOT NULL, b BLOB)""")
    expected = {"twice": list(range(0, 2 * N_ROWS, 2)), "half": [n / 2 for n in range(N_ROWS)]}
    assert db.to_parquet("--table=v").to_pydict() == expected
    top = db.to_parquet("--query=SELECT id FROM t ORDER BY id DESC LIMIT 10; -- ten", "--jobs=4")
    assert top["id"].to_pylist() == list(range(N_ROWS - 1, N_ROWS - 11, -1))
    assert db.to_csv("--table=notes") == {"body": ["hello"]}
    empty = db.to_parquet("--table=empty")
    assert (empty.num_rows, empty.schema.types) == (0, [pa.int64(), pa.binary()])


def test_awkward_names(db):
    db.sql('''CREATE TABLE "Line ""Items""" AS SELECT 1 AS "order", 2 AS "a""b]c", 3 AS "größe, x.y"''')
    for typed in ('line "items"', '"Line ""Items"""', 'main.[Line "Items"]'):
        assert db.to_csv(f"--table={typed}") == {"order": ["1"], 'a"b]c': ["2"], "größe, x.y": ["3"]}
    db.sql("CREATE TABLE orders (id)")
    assert "did you mean orders?" in db.refuse("--table=order")
    assert b'Line "Items"' in db.penstock.run("show", db.address).stdout


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE FROM t RETURNING *", "change nothing"),
        ("VACUUM INTO 'refused.db'", "change nothing"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("SELECT * FROM t WHERE id = :id", "parameter"),
        ("SELEC 1", "syntax error"),
        ("SELECT json(iif(id < 19000, id, '{')) FROM t", "malformed JSON"),
    ],
)
def test_bad_queries_are_refused(db, query, cause):
    db.create("id", [(n,) for n in range(N_ROWS)])
    before = db.path.read_bytes()
    assert cause in db.refuse(f"--query={query}")
    assert db.path.read_bytes() == before


def test_addresses(db, tmp_path):
    db.create("id", [(1,)])
    for name in ("a.db", "b.sqlite", "c.SQLite3", ":memory:", "file:d?e#f %20"):
        (tmp_path / name).hardlink_to(db.path)
        address = name if "." in name else f"sqlite:{name}"
        assert db.to_csv("--table=t", address=address) == {"id": ["1"]}
    assert db.to_csv("--table=t", address=f"sqlite://{db.path}") == {"id": ["1"]}

    assert "No such file" in db.refuse("--table=t", address="refused.db")
    (tmp_path / "text.db").write_text("id\n1\n" * 100)
    assert "not a database" in db.refuse("--table=t", address="text.db")


def test_a_damaged_file_fails_the_copy(db):
    db.create("id, filler", [(n, "x" * 100) for n in range(N_ROWS)])
    with db.path.open("r+b") as file:
        file.seek(400 * 4096)
        file.write(bytes(8192))
    assert "malformed" in db.refuse("--table=t")


def test_a_busy_write_ahead_log_is_read_at_one_moment(db):
    db.sql("PRAGMA journal_mode = wal")
    db.create("id INTEGER PRIMARY KEY, balance INTEGER", [(n, 0) for n in range(100_000)])
    stop = threading.Event()

    def move_money():
        dice = random.Random(1)
        with db.connect() as connection:
            while not stop.is_set():
                pair = dice.sample(range(100_000), 2)
                connection.execute(
                    "UPDATE t SET balance = balance + iif(id = ?1, 1, -1) WHERE id IN (?1, ?2)", pair
                )

    writer = threading.Thread(target=move_money)
    writer.start()
    try:
        copies = [db.to_parquet("--table=t", "--jobs=4")["balance"].to_numpy() for _ in range(5)]
    finally:
        stop.set()
        writer.join()
    assert [(len(balances), balances.sum()) for balances in copies] == [(100_000, 0)] * 5
    assert copies[-1].any()


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_writes_during_the_copy_are_not_seen(db, journal):
    db.sql(f"PRAGMA journal_mode = {journal}")
    db.create("id INTEGER PRIMARY KEY, filler", [(n, "x" * 400) for n in range(100_000)])
    process = db.start_stalled("--table=t", "--jobs=2", "--memory=64M")
    blocked = pytest.raises(sqlite3.OperationalError, match="locked")
    with contextlib.nullcontext() if journal == "wal" else blocked:
        db.sql("PRAGMA busy_timeout = 0; DELETE FROM t WHERE id > 99000")
    assert finish_stalled(process)["id"] == [str(n) for n in range(100_000)]


def test_a_writers_lock_is_waited_for(db):
    db.create("id", [(1,)])
    with db.connect() as writer:
        writer.executescript("BEGIN EXCLUSIVE; UPDATE t SET id = 2")
        process = db.penstock.start("copy", db.address, "-", "--target-format=csv", "--table=t")
        time.sleep(0.3)
        writer.execute("COMMIT")
    assert finish_stalled(process) == {"id": ["2"]}


def has_open(process, path):
    try:
        return path in [descriptor.readlink() for descriptor in Path(f"/proc/{process.pid}/fd").iterdir()]
    except FileNotFoundError:  # one was closed meanwhile
        return False


def test_ctrl_c_stops_an_endless_query(db, tmp_path):
    db.create("id", [(1,)])
    endless = "--query=WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT max(n) FROM c"
    with db.penstock.start("copy", db.address, "t.parquet", endless, "--json") as process:
        wait_until(lambda: has_open(process, db.path))
        process.send_signal(signal.SIGINT)
        assert b"Cancelled" in process.communicate(timeout=5)[0]
    assert list(tmp_path.iterdir()) == [db.path]


def test_large_values_arrive_whole(db):
    values = [random.Random(n).randbytes(n) for n in (1, 8001, 40_000_000)]
    db.create("x BLOB", [(value,) for value in values])
    assert db.to_parquet("--table=t")["x"].to_pylist() == values
