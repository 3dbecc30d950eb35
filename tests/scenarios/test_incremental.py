"""--watermark: every row arrives once."""

import contextlib
import csv
import random
import signal
from collections import Counter

import pyarrow.parquet as pq
import pytest

from support.database_fixtures import wait_until
from support.relay import Relay

TIMESTAMP = {"postgresql": "timestamp(6)", "mysql": "datetime(6)", "sqlite": "text"}
TEN = "2025-03-01 10:00:00.123456"


def on(*kinds):
    return pytest.mark.parametrize("database", kinds, indirect=True)


class Job:
    """Copies the table t again and again."""

    def __init__(self, penstock, source, target, *options):
        self.penstock, self.source, self.target = penstock, source, target
        self.address = getattr(target, "address", target)
        self.arguments = [source.address, self.address, "--mode=append", "--watermark=stamp", *options]
        if not any(option.startswith("--query") for option in options):
            self.arguments.append("--table=t")

    def create(self, stamp_type=None, key=""):
        stamp_type = stamp_type or TIMESTAMP[self.source.engine]
        self.source.execute(f"CREATE TABLE t (id integer {key}, stamp {stamp_type}, note varchar(20))")
        return self

    def add(self, *rows):
        self.source.insert("t", [(*row, None)[:3] for row in rows])

    def run(self, *options):
        self.report = self.penstock.copy(*self.arguments, *options)
        assert self.report["rowsRead"] == self.report["rowsCopied"] + self.report["rowsSkipped"]
        return self.report["rowsCopied"]

    def start(self, *options):
        return self.penstock.start("copy", *self.arguments, *options)

    def ids(self):
        if isinstance(self.target, str):
            return sorted(pq.read_table(self.penstock.folder / self.target)["id"].to_pylist())
        return [row[0] for row in self.target.rows("t")]

    def files(self, pattern="*"):
        return sorted((self.penstock.folder / self.target).glob(pattern))


@pytest.fixture
def lite(new_database):
    return new_database("sqlite")


@pytest.fixture(params=["postgresql", "mariadb", "sqlite", "folder"])
def job(request, penstock, lite, new_database):
    """From SQLite into each kind of target."""
    target = "out/" if request.param == "folder" else new_database(request.param)
    return Job(penstock, lite, target).create()


def test_ties_and_late_rows_arrive_once(penstock, database, new_database):
    job = Job(penstock, database, new_database(database.kind)).create()
    job.add((1, "2025-02-01 00:00:00"), (2, TEN))
    assert [job.run(), job.run()] == [2, 0]
    job.add((2, TEN), (3, TEN), (4, "2025-03-01 09:30:00"), (5, "2025-03-02 00:00:00"), (6, None))
    assert [job.run(), job.run()] == [5, 0]
    assert job.ids() == [1, 2, 2, 3, 4, 5, 6]


@on("postgresql", "mariadb")
@pytest.mark.parametrize("options", [(), ("--mode=upsert", "--key=id")])
def test_a_late_commit_arrives(penstock, database, lite, options):
    job = Job(penstock, database, lite, *options).create()
    with contextlib.closing(database.connect()) as slow:
        slow.cursor().execute("BEGIN")
        slow.cursor().execute("INSERT INTO t VALUES (1, '2025-03-01 10:00:00', 'A')")
        job.add((2, "2025-03-01 10:01:00", "B"))
        assert job.run() == 1
        slow.cursor().execute("COMMIT")
    assert [job.run(), job.run()] == [1, 0]
    assert job.ids() == [1, 2]


@pytest.mark.parametrize(
    ("database", "stamp_type", "old", "late", "last", "strays"),
    [
        ("postgresql", "timestamptz", "2020-01-01", "2025-01-01 04:30+05", "2025-01-01 00:00+00",
         ["infinity", "-infinity", "2999-01-01"]),
        ("postgresql", "date", "2020-01-01", "2024-12-31", "2025-01-01", ["infinity", "0001-01-01"]),
        ("postgresql", "numeric", "1", "99999.5", "100000.000000000001", ["NaN", "-Infinity", "1e40"]),
        ("postgresql", "numeric(38,12)", "-50000", "-2.5", "-1.000000000001", ["1e25"]),
        ("postgresql", "integer", 1, 99_999, 100_000, [2**31 - 1]),
        ("mariadb", "bigint unsigned", 1, 2**62 - 1, 2**62, [2**64 - 1]),
        ("mariadb", "timestamp(6) NULL", "2020-01-01", "2025-03-01 09:30:00", TEN, ["2037-01-01"]),
        ("mariadb", "decimal(50,2)", "1", "99999.50", "100000.25", ["1" + "0" * 40]),
        ("sqlite", "text", "2020-01-01T00:00:00Z", "2024-12-31T20:45:00-03:00", "2025-01-01T00:00:00Z",
         ["9999-12-31"]),
        ("sqlite", "text", "9", "99999", "100000", []),
    ],
    indirect=["database"],
)  # fmt: skip
def test_strays_hide_nothing(penstock, database, stamp_type, old, late, last, strays):
    job = Job(penstock, database, "out.csv/").create(stamp_type)
    strays = [*strays, None]
    job.add(*enumerate([last, *strays]))
    assert job.run() == 1 + len(strays)
    # The old row is the gap that remains, and shows that the watermark holds.
    job.add(*enumerate([old, late, last, *strays], 100))
    assert [job.run(), job.run()] == [2 + len(strays), 0]
    ids = [
        int(row["id"])
        for path in job.files("part-*")
        for row in csv.DictReader(path.read_text().splitlines())
    ]
    assert sorted(ids) == [*range(1 + len(strays)), *range(101, 103 + len(strays))]


@on("postgresql", "mariadb", "sqlite")
def test_queries_conditions_and_columns(penstock, database):
    query = "--query=SELECT id, stamp AS Stamp, note FROM t;"
    even = Job(penstock, database, "out/", query, "--where=id = 2 OR id = 4 -- even", "--columns=id").create()
    odd = Job(penstock, database, "out/", "--where=id IN (1, 3)", "--columns=id")
    even.add((1, TEN), (2, TEN))
    assert [even.run(), odd.run()] == [1, 1]
    even.add((3, TEN), (4, TEN), (5, TEN))
    assert [even.run(), odd.run(), even.run()] == [1, 1, 0]
    assert even.ids() == [1, 2, 3, 4]
    assert pq.read_schema(even.files("part-*")[0]).names == ["id"]


def test_a_changed_row_is_merged_but_not_appended(penstock, lite, new_database):
    appending = Job(penstock, lite, "out/").create(key="PRIMARY KEY")
    keyed = Job(penstock, lite, "keyed/", "--query=SELECT *, random() AS noise FROM t", "--key=id")
    merging = Job(penstock, lite, new_database("sqlite"), "--mode=upsert", "--key=id")
    appending.add((1, TEN, "first"), (2, TEN, "first"))
    assert [appending.run(), keyed.run(), merging.run()] == [2, 2, 2]
    lite.execute("UPDATE t SET note = 'second' WHERE id = 1")
    assert [appending.run(), keyed.run(), merging.run()] == [0, 0, 1]
    assert merging.target.fetch("SELECT note FROM t ORDER BY id") == [("second",), ("first",)]


@on("postgresql")
def test_rows_are_recognised_after_the_table_changes(penstock, database):
    job = Job(penstock, database, "out/").create("numeric(10,1)")
    job.add((1, "1.5", "a"))
    job.run()
    database.execute(
        "ALTER TABLE t ADD extra int DEFAULT 7, ALTER id TYPE int8, ALTER stamp TYPE numeric(20,3)"
    )
    database.insert("t", [(2, "1.5", "a", 8)])
    assert [job.run(), job.run()] == [1, 0]
    database.execute("ALTER TABLE t DROP note")
    assert "cannot be recognised" in penstock.refuse(*job.arguments)


@on("postgresql", "odbc-postgresql")
def test_the_servers_zone_does_not_disguise_old_rows(penstock, database):
    database.execute(
        f"ALTER DATABASE {database.name} SET TimeZone = 'Asia/Tokyo'",
        "CREATE TABLE t (id integer, stamp timestamptz, span tstzrange)",
    )
    job = Job(penstock, database, "out/")
    job.add((1, TEN, "[2025-01-01,2025-01-02)"))
    assert job.run() == 1
    job.add((2, TEN, "[2025-01-01,2025-01-02)"))
    assert job.run() == 1
    assert len(set(pq.read_table(penstock.folder / "out")["span"].to_pylist())) == 1


def test_a_target_that_is_made_anew_starts_afresh(job):
    job.add((1, "2025-01-01 00:00:00"), (2, TEN))
    assert job.run() == 2
    job.penstock.copy(job.source.address, job.address, "--table=t", "--where=id = 2", "--mode=replace")
    assert job.run() == 2
    if isinstance(job.target, str):
        for path in job.files("part-*"):
            path.unlink()
    else:
        job.target.execute("DROP TABLE t")
    assert [job.run(), job.run()] == [2, 0]
    assert job.ids() == [1, 2]


def test_concurrent_copies_append_each_row_once(job):
    for first in (0, 20):
        job.add(*((number, TEN) for number in range(first, first + 20)))
        copies = [job.start("--max-rows-per-second=200") for _ in range(3)]
        messages = [copy.communicate()[1] for copy in copies]
        assert 0 in [copy.returncode for copy in copies], messages
        assert job.ids() == list(range(first + 20)), messages
    assert job.run() == 0


def test_a_killed_copy_does_not_move_the_watermark(job):
    job.add((0, "2025-01-01 00:00:00"))
    job.run()
    job.add(*((number, TEN) for number in range(1, 100)))
    with job.start("--max-rows-per-second=2") as copy:
        assert b"Reading" in copy.stderr.readline()
        copy.send_signal(signal.SIGKILL)
    assert job.run() == 99
    assert job.ids() == list(range(100))


@pytest.mark.parametrize(
    ("database", "statement"),
    [("postgresql", b"txid_current"), ("mariadb", b"RENAME TO")],
    indirect=["database"],
)
def test_a_watermark_without_its_rows_is_void(penstock, database, lite, statement):
    with Relay(database.server.port) as relay:
        job = Job(penstock, lite, database).create()
        job.add((1, TEN))
        job.arguments[1] = database.address_with(port=relay.port)
        relay.watch = lambda link, data: statement in data and link.cut()
        assert "unchanged" in penstock.refuse(*job.arguments)
        wait_until(lambda: not relay.links)
    job.arguments[1] = database.address
    assert [job.run(), job.run()] == [1, 0]


def test_a_folder_gets_no_empty_file_and_recovers(penstock, lite):
    job = Job(penstock, lite, "out/").create()
    assert job.run() == job.report["filesWritten"] == 0
    job.add((1, TEN))
    job.run()
    before = job.files()
    assert job.run() == 0
    assert job.files() == before

    # What a kill leaves between a part and its watermark.
    [state] = job.files("_penstock-watermark-*")
    kept = state.read_bytes()
    job.add((2, TEN))
    job.run()
    added = [path for path in job.files() if path not in before]
    added[0].unlink()
    state.write_bytes(kept)
    state.with_name("_penstock-publishing").write_text(
        f"[Publishing]\nVersion=1\nAdded={added[0].name};{added[1].name};\nSuperseded={state.name};\n"
    )
    assert job.run() == 1
    assert job.ids() == [1, 2]

    [state] = job.files("_penstock-watermark-*")
    state.write_bytes(state.read_bytes().replace(b"Mark=1", b"Mark=2"))
    assert "damaged" in penstock.refuse(*job.arguments)


def test_a_folder_in_blob_storage(penstock, lite, container):
    job = Job(penstock, lite, container.url("out/")).create()
    job.add((1, TEN))
    assert job.run() == 1
    job.add((2, TEN))
    assert [job.run(), job.run()] == [1, 0]
    penstock.copy(job.address, "back.parquet")
    assert pq.read_table(penstock.folder / "back.parquet")["id"].to_pylist() == [1, 2]


def test_rejected_rows_stay_in_the_reject_file(penstock, lite, new_database):
    job = Job(penstock, lite, new_database("sqlite"), "--rejects=bad.csv").create()
    job.target.execute("CREATE TABLE t (id integer CHECK (id < 10), stamp text, note text)")
    job.add((1, TEN), (11, TEN))
    assert job.run() == 1
    job.add((12, TEN))
    assert [job.run(), job.run()] == [0, 0]
    rejected = csv.DictReader((penstock.folder / "bad.csv").read_text().splitlines())
    assert [row["id"] for row in rejected] == ["11", "12"]


def test_a_dry_run_says_from_where(job):
    job.add((1, TEN))
    assert "no watermark yet" in penstock_dry_run(job)
    assert (job.files() if isinstance(job.target, str) else job.target.tables()) == []
    job.run("--watermark-overlap=15m")
    assert f"is {TEN}. Rows from 2025-03-01 09:45:00.123456 on" in penstock_dry_run(job)


def penstock_dry_run(job):
    return job.penstock.run("copy", *job.arguments, "--dry-run").stdout.decode()


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--mode=create"], 2, "--mode append or --mode upsert"),
        (["--mode=replace"], 2, "--mode append or --mode upsert"),
        (["--watermark=missing"], 2, 'no column "missing"'),
        (["--watermark-overlap=5"], 2, "such as 90s"),
        (["--watermark=id", "--watermark-overlap=1h"], 2, "such as 5000"),
        (["--watermark=note"], 1, 'row 1, column "note": "soon" cannot be a watermark'),
    ],
)
def test_refusals(penstock, lite, options, status, words):
    job = Job(penstock, lite, "out/").create()
    job.add((1, TEN, "soon"))
    assert words in penstock.refuse(*job.arguments, *options, status=status)


@pytest.mark.parametrize("stamp", [5, "NULL"])
def test_a_tie_too_large_to_remember_is_counted(penstock, lite, stamp):
    n_rows = 400_000
    numbers = f"WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n LIMIT {n_rows})"
    lite.execute("CREATE TABLE t (id integer, stamp integer)")
    lite.execute(f"{numbers} INSERT INTO t SELECT id, {stamp} FROM n")
    job = Job(penstock, lite, "out/", "--memory=64MiB")
    assert job.run() == n_rows
    assert job.files("_penstock-watermark-*")[0].stat().st_size < 1000
    lite.insert("t", [(-1, 6)])
    assert job.run() == 1
    lite.execute(f"INSERT INTO t VALUES (-2, {stamp})")
    assert "too many such rows" in penstock.refuse(*job.arguments)


def test_any_history_within_the_overlap(penstock, lite):
    chance = random.Random(7)
    job = Job(penstock, lite, "out/", "--watermark-overlap=300", "--jobs=3").create("integer")
    expected, clock = Counter(), 0
    for n_rows in (9000, 1, 12_000, 0, 50, 7000):
        rows = [
            (chance.randrange(20), clock + chance.randrange(-300, 1 + n_rows // 10)) for _ in range(n_rows)
        ]
        if rows:
            job.add(*rows)
        expected.update(rows)
        clock = max(stamp for _, stamp in expected)
        assert job.run() == n_rows
    found = pq.read_table(penstock.folder / "out").to_pydict()
    assert Counter(zip(found["id"], found["stamp"], strict=True)) == expected
