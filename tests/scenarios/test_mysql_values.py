"""Values that MariaDB and MySQL, or their clients, like to change on the way out or in."""

import csv
import datetime as dt
import hashlib
import random
import struct
from decimal import Decimal

import pyarrow as pa
import pytest

from support.contract import assert_mentions
from support.mysql_fixtures import numbers, on_both

APPEND = "--mode=append"


@pytest.fixture(params=["load", "insert"])
def way(request, my):
    """Servers that allow LOAD DATA LOCAL, and that forbid it."""
    my.sql(f"SET GLOBAL local_infile = {request.param == 'load'}")
    yield request.param
    my.sql("SET GLOBAL local_infile = ON, GLOBAL sql_mode = DEFAULT, GLOBAL max_allowed_packet = 67108864")


def create(my, kind, *values):
    rows = ", ".join(f"({number}, {value})" for number, value in enumerate(values))
    my.sql(
        f"SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t (id int PRIMARY KEY, v {kind});"
        f"INSERT INTO t VALUES {rows}"
    )


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


READINGS = [
    ("tinyint(1)", "7", pa.int8(), 7),
    ("tinyint", "-128", pa.int8(), -128),
    ("mediumint", "-8388608", pa.int32(), -8388608),
    ("int unsigned", "4000000000", pa.uint32(), 4000000000),
    ("bigint unsigned", "18446744073709551615", pa.uint64(), 2**64 - 1),
    ("bit(1)", "1", pa.bool_(), True),
    ("bit(10)", "49", pa.int64(), 49),
    ("bit(64)", "18446744073709551615", pa.uint64(), 2**64 - 1),
    ("year", "2155", pa.int16(), 2155),
    ("float", "1234567.9", pa.float32(), single(1234567.9)),
    (
        "decimal(38,10)",
        "-1234567890123456789012345678.0123456789",
        pa.decimal128(38, 10),
        Decimal("-1234567890123456789012345678.0123456789"),
    ),
    ("decimal(5,2) zerofill", "1.5", pa.decimal128(5, 2), Decimal("1.50")),
    ("decimal(65,30)", f"{'9' * 35}.{'1' * 30}", pa.string(), f"{'9' * 35}.{'1' * 30}"),
    ("date", "'0007-05-06'", pa.date32(), dt.date(7, 5, 6)),
    ("datetime(6)", "'9999-12-31 23:59:59.999999'", pa.timestamp("us"), dt.datetime.max),
    (
        "timestamp(3) NULL",
        "'2025-06-01 06:30:00.25'",
        pa.timestamp("us", "UTC"),
        dt.datetime(2025, 6, 1, 6, 30, 0, 250000, dt.UTC),
    ),
    ("time(6)", "'23:59:59.999999'", pa.time64("us"), dt.time.max),
    ("enum('a''b', 'c\\\\d')", "2", pa.string(), "c\\d"),
    ("set('a', 'b')", "'b,a'", pa.string(), "a,b"),
    ("varchar(9) CHARACTER SET latin1", "'€é'", pa.string(), "€é"),
    ("varchar(9) CHARACTER SET sjis", "'水?'", pa.string(), "水?"),
    ("varchar(9) CHARACTER SET utf16", "'🚰'", pa.string(), "🚰"),
    ("varchar(9)", "X'610062'", pa.string(), "a\0b"),
    ("binary(3)", "X'FF'", pa.binary(), b"\xff\0\0"),
    ("point", "POINT(1, 2)", pa.binary(), struct.pack("<IBIdd", 0, 1, 1, 1, 2)),
]


def create_readings(my):
    columns = ", ".join(f"c{number} {case[0]}" for number, case in enumerate(READINGS))
    my.sql(
        f"CREATE TABLE t (id int PRIMARY KEY, {columns}); INSERT INTO t (id) VALUES (1);"
        f"INSERT INTO t VALUES (2, {', '.join(case[1] for case in READINGS)})"
    )


@on_both
def test_types_are_read_exactly_whatever_the_servers_zone(my):
    create_readings(my)
    my.sql("SET GLOBAL time_zone = '+05:30'")
    try:
        tables = [
            my.to_parquet(choice, env={"TZ": "Europe/Berlin"})
            for choice in ["--table=t", "--query=SELECT * FROM t"]
        ]
    finally:
        my.sql("SET GLOBAL time_zone = DEFAULT")
    for table in tables:
        found = [(column.type, column.to_pylist()) for column in table.columns[1:]]
        assert found == [(kind, [None, value]) for _, _, kind, value in READINGS]


@on_both
def test_a_copy_within_the_engine_keeps_types_and_values(my, way):
    create_readings(my)
    my.load(my.address, "--table=t", into="u")
    describe = "SHOW FULL COLUMNS FROM {}"
    assert [row[:4] for row in my.sql(describe.format("u"))] == [
        row[:4] for row in my.sql(describe.format("t"))
    ]
    assert my.to_parquet("--table=u") == my.to_parquet("--table=t")
    assert my.database.rows("u") == my.database.rows("t")


@on_both
@pytest.mark.parametrize("kind", ["date", "datetime(2)"])
def test_dates_that_no_calendar_has(my, kind):
    dates = ["2021-04-30", "0000-00-00", "2021-04-00", "2021-02-31"]
    create(my, kind, *map(repr, dates))
    assert_mentions(my.refuse("--table=t"), "row 2", '"v"', "0000-00-00")
    assert [value is None for value in my.to_parquet("--table=t", "--allow=zero-dates")["v"].to_pylist()] == [
        False,
        True,
        True,
        True,
    ]
    assert [text.removesuffix(" 00:00:00") for text in my.to_csv("--table=t")["v"]] == dates
    assert my.to_parquet("--query=SELECT * FROM t", "--columns=id").num_rows == 4


@on_both
def test_a_time_that_is_no_time_of_day_becomes_text(my):
    times = ["12:00:00", "-00:00:00.5", "24:00:00", "838:59:59", "-838:59:59"]
    create(my, "time(1)", *map(repr, times))
    my.sql("ALTER TABLE t ADD usual time DEFAULT '01:02:03'")
    table = my.to_parquet("--table=t")
    assert table["v"].to_pylist() == my.to_csv("--table=t")["v"] == times
    assert table["usual"].to_pylist() == [dt.time(1, 2, 3)] * 5
    my.load(my.address, "--table=t", into="u")
    assert my.database.rows("u") == my.database.rows("t")


def test_types_are_settled_after_a_reader_was_left_midway(my):
    my.fill(20000)
    my.sql("ALTER TABLE t ADD v time DEFAULT '01:00:00'; UPDATE t SET v = '99:00:00' WHERE id = 2")
    for jobs in (1, 2):
        table = my.to_parquet("--table=t", f"--jobs={jobs}")
        assert table["v"].to_pylist() == ["01:00:00", "99:00:00", *["01:00:00"] * 19998]


@on_both
def test_a_code_without_a_character_is_not_read_as_a_question_mark(my):
    create(my, "varchar(3) CHARACTER SET cp1250", "'?'", "X'4181'")
    assert_mentions(my.refuse("--table=t"), "row 2", '"v"', "character set")


@on_both
def test_results_that_the_server_cuts_or_spells_ambiguously_are_refused(my):
    create(my, "bit(10)", "49")
    assert "max_allowed_packet" in my.refuse("--query=SELECT REPEAT('x', 100000000 + id) FROM t")
    assert "add 0" in my.refuse("--query=SELECT COALESCE(v) FROM t")
    my.sql("CREATE VIEW w AS SELECT COALESCE(v) AS v FROM t")
    assert my.to_csv("--table=w") == {"v": ["49"]}


@on_both
def test_a_query_cannot_write(my):
    create(my, "int", "1")
    my.refuse("--query=DELETE FROM t", status=2)
    my.sql("CREATE FUNCTION f() RETURNS int DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END")
    assert "READ ONLY" in my.refuse("--query=SELECT f()")
    assert my.database.rows("t") == [(0, 1)]


@on_both
@pytest.mark.parametrize("mode", ["", "NO_BACKSLASH_ESCAPES,ANSI_QUOTES"])
def test_any_bytes_and_text_are_loaded_as_they_are(my, way, mode):
    chance = random.Random(mode)
    pieces = ["\\", "\t", "\n", "\r", "\0", "'", '"', "N", "\\N", "NULL", " ", "\x1a", "é", "🚰", "%"]
    texts = [
        None,
        "",
        "\\N",
        "NULL",
        *("".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(400)),
    ]
    blobs = [
        None,
        *(bytes(chance.choices(b"\\\t\n\0'N\xe2\xf0\x82\xff", k=chance.randrange(6))) for _ in texts[1:]),
    ]
    floats = [
        7.038531e-26,
        3.4028235e38,
        1e-45,
        *(chance.random() * 10.0 ** chance.randrange(-30, 30) for _ in texts[3:]),
    ]
    my.sql(
        "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, a text, b text CHARSET utf16, c blob, d float);"
        f"SET GLOBAL sql_mode = '{mode}{',EMPTY_STRING_IS_NULL' * bool(mode and not my.is_mysql)}'"
    )
    my.load(
        {"id": range(len(texts)), "a": texts, "b": texts, "c": blobs, "d": pa.array(floats, pa.float32())},
        APPEND,
    )
    expected = list(zip(range(len(texts)), texts, texts, blobs, map(single, floats), strict=True))
    assert my.sql("SELECT id, a, b, c, d + 0e0 FROM t ORDER BY id") == expected


# A type, a value that it keeps, and some that it would change.
CHANGES = [
    ("char(5)", "a", ["a "]),
    ("binary(2)", "\\x0100", ["\\x01"]),
    ("mediumint", "8388607", ["8388608"]),
    ("bit(3)", "7", ["8", "-1"]),
    ("year", "0", ["69", "1900"]),
    ("float(7,2)", "1.1", ["1.125"]),
    ("double", "1e308", ["NaN"]),
    ("decimal(50,2)", "1.500", ["1.005", "NaN"]),
    ("date", "0001-01-01", ["0001-01-01 BC"]),
    ("timestamp NULL", "2001-01-01 00:00:00+00", ["1969-01-01 00:00:00+00"]),
    ("time(1)", "-838:59:58.50", ["01:00:00.25", "839:00:00", "1234"]),
    ("enum('a', 'b')", "b", ["A", "1"]),
    ("set('a', 'b')", "a,b", ["b,a", "a,"]),
    ("varchar(5) CHARACTER SET latin1", "é", ["水"]),
    ("text CHARACTER SET utf8mb3", "水", ["🚰"]),
]


@on_both
def test_what_the_server_would_change_is_refused_with_its_place(my, way):
    my.sql(f"CREATE TABLE t (id int, {', '.join(f'c{n} {case[0]}' for n, case in enumerate(CHANGES))})")
    good = [case[1] for case in CHANGES]
    bad = [(n, value) for n, case in enumerate(CHANGES) for value in case[2]]
    with (my.penstock.folder / "rows.csv").open("w") as file:
        writer = csv.writer(file)
        writer.writerows([["id", *(f"c{n}" for n in range(len(CHANGES)))], [0, *good]])
        writer.writerows([row, *good[:n], value, *good[n + 1 :]] for row, (n, value) in enumerate(bad, 1))

    my.load("rows.csv", APPEND, "--rejects=rejects.csv")
    assert my.sql("SELECT id, c4, c3 + 0, c10 FROM t") == [
        (0, 0, 7, -dt.timedelta(hours=838, minutes=59, seconds=58.5))
    ]
    with (my.penstock.folder / "rejects.csv").open() as file:
        places = {int(row["id"]): row["_penstock_place"] for row in csv.DictReader(file)}
    assert {row: f'"c{n}"' in places[row] for row, (n, _) in enumerate(bad, 1)} == dict.fromkeys(places, True)


@on_both
def test_a_refusal_far_into_a_load_names_its_row(my, way):
    my.sql("CREATE TABLE t (id int PRIMARY KEY, v mediumint, filler text)")
    rows = {"id": range(3000), "v": [2**23 * (n == 2899) for n in range(3000)], "filler": ["x" * 1000] * 3000}
    assert_mentions(my.refuse_load(rows, APPEND), "row 2900", '"v"', "Out of range")
    assert "Duplicate entry" in my.refuse_load({"id": [1, 2, 1]}, APPEND)


@on_both
def test_json_keeps_its_numbers(my):
    wide = '{"1e999": [12345678901234567890123, 0.1]}'
    my.sql("CREATE TABLE t (v json)")
    my.load({"v": ['["é", 18446744073709551615, 0.25]']}, APPEND)
    assert my.show("--table=t")["columns"][0]["type"] == "json"
    assert my.database.rows("t") == [('["é", 18446744073709551615, 0.25]',)]
    my.refuse_load({"v": ["{"]}, APPEND)
    if my.is_mysql:
        assert "round" in my.refuse_load({"v": [wide]}, APPEND)
    my.load({"v": pa.array([wide], pa.json_())}, into="u")
    assert my.database.rows("u") == [(wide,)]


@pytest.mark.unsanitized
def test_a_value_may_be_larger_than_the_servers_packets(my, way):
    value = random.Random(1).randbytes(1000) * 40_000
    my.sql("SET GLOBAL max_allowed_packet = 16777216")
    if way == "insert":
        assert_mentions(my.refuse_load({"v": [b"", value]}), "row 2", "max_allowed_packet")
        my.sql("SET GLOBAL max_allowed_packet = 67108864")
    my.load({"v": [b"", value]})
    assert my.sql("SELECT MD5(v) FROM t WHERE v <> ''") == [(hashlib.md5(value).hexdigest(),)]
    assert my.to_parquet("--table=t")["v"].to_pylist() == [b"", value]


@on_both
def test_keys_that_differ_stay_different(my):
    keys = ["a", "A", "a ", "ä", "🚰", "😀"]
    my.load({"k": keys, "l": [b"x"] * 6, "v": range(6)}, "--key=k,l")
    assert my.sql("SELECT k FROM t ORDER BY v") == [(key,) for key in keys]


@on_both
@pytest.mark.parametrize("length", [50, 255])
def test_two_hundred_varchar_columns_fit_in_a_new_table(my, new_database, length):
    source = new_database("postgresql")
    source.execute(f"CREATE TABLE t ({', '.join(f'c{n} varchar({length})' for n in range(200))})")
    rows = [("a",) * 200, ("🚰" * length,) * 200]
    source.insert("t", rows)
    my.load(source.address, "--table=t")
    assert my.database.rows("t") == rows


def test_a_table_without_transactions_is_loaded_only_on_request(my):
    my.sql(f"CREATE TABLE t ENGINE=Aria SELECT i FROM {numbers(2)}")
    assert "non-transactional" in my.refuse_load({"i": [3]}, APPEND)
    my.load({"i": [3]}, APPEND, "--allow=non-transactional")
    assert my.database.rows("t") == [(1,), (2,), (3,)]


@on_both
@pytest.mark.parametrize("has_trigger", [False, True])
def test_a_zero_key_is_not_numbered(my, way, has_trigger):
    my.sql("CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, v int)")
    if has_trigger:
        my.sql("CREATE TRIGGER same BEFORE INSERT ON t FOR EACH ROW SET NEW.v = NEW.v")
    for mode in ["append", "replace", "upsert"]:
        my.load({"id": [5, 0], "v": [1, 2]}, f"--mode={mode}")
        assert my.database.rows("t") == [(0, 2), (5, 1)]
