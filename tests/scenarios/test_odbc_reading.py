"""What drivers lose by default when they read, and how much they hold."""

import datetime as dt
import random
import struct
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from support.database_fixtures import Copier, finish_stalled
from support.databases import ODBC_KINDS

every_driver = pytest.mark.parametrize("database", ODBC_KINDS, indirect=True)
both_ways = pytest.mark.parametrize("rows", ["--table=t", "--query=SELECT * FROM t ORDER BY 1;"])


def on(server):
    return pytest.mark.parametrize("database", [f"odbc-{server}"], indirect=True)


def long_types(database):
    return {"postgresql": ("text", "bytea"), "mysql": ("longtext", "longblob"), "sqlite": ("text", "blob")}[
        database.engine
    ]


@pytest.fixture
def copier(penstock, database):
    return Copier(penstock, database.address)


@on("postgresql")
@both_ways
def test_postgresql_values_that_the_driver_would_mangle(copier, database, rows):
    database.execute(
        "CREATE TABLE t (id int, b boolean, f real, n numeric, d date, z timestamptz, tz timetz, m money,"
        " a int[], i interval)",
        "INSERT INTO t VALUES"
        " (1, true, 7.038531e-26, 1e-45, '0044-03-15 BC', '1880-06-01 12:00:00.123456+05:30', '01:02+03',"
        "  -1234.56, '{1,NULL}', '1 year -2 days 3.5 seconds'),"
        " (2, false, 'NaN', 2::numeric / 3, '12345-01-02', '-infinity', NULL, NULL, NULL, NULL)",
        f"ALTER DATABASE {database.name} SET TimeZone = 'Europe/Amsterdam'",
        f"ALTER DATABASE {database.name} SET DateStyle = 'German'",
    )
    assert copier.to_csv(rows) == {
        "id": ["1", "2"],
        "b": ["true", "false"],
        "f": ["7.038531e-26", "NaN"],
        "n": ["0." + "0" * 44 + "1", "0.66666666666666666667"],
        "d": ["0044-03-15 BC", "12345-01-02"],
        "z": ["1880-06-01 06:30:00.123456+00", "-infinity"],
        "tz": ["01:02:00+03", None],
        "m": ["-1234.56", None],
        "a": ["{1,NULL}", None],
        "i": ["P1Y-2DT3.5S", None],
    }
    schema = copier.to_parquet(rows, "--columns=n,b,m").schema
    assert schema.types == [pa.string(), pa.bool_(), pa.decimal128(19, 2)]


@on("mariadb")
@both_ways
def test_mariadb_values_that_the_driver_would_mangle(copier, database, rows):
    database.execute(
        "CREATE TABLE t (id bigint unsigned PRIMARY KEY, u int unsigned, s tinyint(1), b bit(9), f float,"
        " n decimal(38,10), z timestamp(6) NULL, v varchar(2), d date)",
        "SET sql_mode = ''",
        "INSERT INTO t VALUES (1, 4000000000, 7, 300, 1.2345678, -1234567890123456789012345678.0123456789,"
        " '2025-06-01 06:30:00.000001', '🚰\\0', '0007-05-06'),"
        " (18446744073709551615, NULL, NULL, NULL, NULL, NULL, NULL, '', '2021-04-00')",
    )
    assert "2021-04-00" in copier.refuse(rows)
    found = copier.to_parquet(rows, "--allow=zero-dates", env={"LC_ALL": "C", "TZ": "Asia/Tokyo"})
    assert found.to_pydict() == {
        "id": [1, 2**64 - 1],
        "u": [4000000000, None],
        "s": [7, None],
        "b": [300, None],
        "f": [*struct.unpack("f", struct.pack("f", 1.2345678)), None],
        "n": [Decimal("-1234567890123456789012345678.0123456789"), None],
        "z": [dt.datetime(2025, 6, 1, 6, 30, 0, 1, dt.UTC), None],
        "v": ["🚰\0", ""],
        "d": [dt.date(7, 5, 6), None],
    }


@on("sqlite")
@both_ways
def test_sqlite_values_that_the_driver_would_mangle(copier, database, rows):
    chance = random.Random(1)
    floats = [
        0.1 + 0.2,
        5e-324,
        1.7976931348623157e308,
        -0.0,
        float("-inf"),
        0.0,
        5.0,
        -12.3456,
        1e14 + 0.5,
        2.0**63,
        0.00005,
    ]
    floats += [value for value in struct.unpack("9000d", chance.randbytes(72000)) if value == value]
    texts = ["a\0b", "X'00'", "", None, "🚰", "007"]
    expected = [(2**40 + i, value, texts[i % 6], i) for i, value in enumerate(floats)]
    expected[-1] = (*expected[-1][:3], "late text")
    database.execute('CREATE TABLE t (id integer, f, "x.y" varchar(1), mixed integer)')
    database.insert("t", expected)

    found = copier.to_parquet(rows)
    assert found.column_names == ["id", "f", "x.y", "mixed"]
    assert [repr(tuple(row.values())) for row in found.to_pylist()] == [
        repr((*row[:3], str(row[3]))) for row in expected
    ]


@every_driver
def test_values_of_any_length_arrive_whole(copier, database):
    chance = random.Random(2)
    lengths = [1, 8001, 0, *range(56, 70), 255, 256, 4095, 4096, 8190, 32767, 32768, 70000]
    lengths += [chance.choice([3, 3, 3, 90, 700, 9000]) for _ in range(1500)]
    expected = [
        (
            i,
            None if i % 7 == 6 else "🚰" * (n // 8) + "x" * (n - n // 8 * 4),
            chance.randbytes(lengths[-i]),
            i % 3 or None,
        )
        for i, n in enumerate(lengths)
    ]
    text, binary = long_types(database)
    database.execute(f"CREATE TABLE t (id int PRIMARY KEY, v {text}, b {binary}, last int)")
    database.insert("t", expected)
    assert [
        tuple(row.values()) for row in copier.to_parquet("--table=t").sort_by("id").to_pylist()
    ] == expected


@pytest.mark.unsanitized
@every_driver
def test_forty_million_bytes_both_ways(penstock, database):
    value = random.Random(3).randbytes(20_000_000).hex()
    pq.write_table(pa.table({"id": [1, 2, 3], "v": ["x", value, "y" * 8001]}), penstock.folder / "in.parquet")
    penstock.copy("in.parquet", database.address, "--into=t")
    assert database.fetch("SELECT length(v) FROM t WHERE id = 2") == [(40_000_000,)]
    found = Copier(penstock, database.address).to_parquet("--table=t").sort_by("id")["v"].to_pylist()
    assert [len(cell) for cell in found] == [1, 40_000_000, 8001]
    assert len({found[1], value}) == 1


@pytest.mark.unsanitized
@every_driver
def test_tiny_rows_then_huge_ones_stay_within_the_budget(penstock, copier, database):
    numbers, repeated = {
        "postgresql": ("generate_series(1, 30150) seq", "repeat('x', size)"),
        "mysql": ("seq_1_to_30150", "repeat('x', size)"),
        "sqlite": (
            "(WITH n(seq) AS (SELECT 1 UNION ALL SELECT seq + 1 FROM n LIMIT 30150) SELECT * FROM n)",
            "hex(zeroblob(size / 2))",
        ),
    }[database.engine]
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, size int)",
        f"INSERT INTO t SELECT seq, CASE WHEN seq > 30000 THEN 1000000 ELSE 2 END FROM {numbers}",
        f"CREATE VIEW v AS SELECT id, {repeated} AS v FROM t",
    )
    assert copier.measure_peak_mebibytes("out.parquet", "--table=v", "--memory=128MiB", "--jobs=2") < 128
    found = pq.read_table(penstock.folder / "out.parquet").sort_by("id")
    assert pa.compute.binary_length(found["v"]).to_pylist() == [2] * 30000 + [1000000] * 150


@on("mariadb")
@pytest.mark.parametrize(
    "columns",
    [
        "a varchar(9) COLLATE utf8mb4_general_ci, b varbinary(4), PRIMARY KEY (a, b)",
        "a enum('z', 'k', 'A''', 'b\\\\', 'ö'), b varbinary(4), PRIMARY KEY (a, b)",
        "a char(2) NOT NULL, b binary(2) NOT NULL, UNIQUE (a, b)",
        "a text, b blob",
    ],
)
def test_mariadb_pages_hold_every_row_once(copier, database, columns):
    database.execute(f"CREATE TABLE t (n int, {columns})")
    database.insert(
        "t", [(i, ["z", "k", "A'", "b\\", "ö"][i % 5], struct.pack("<H", i)) for i in range(2000)]
    )
    assert sorted(copier.to_parquet("--table=t", "--columns=n")["n"].to_pylist()) == list(range(2000))
    found = copier.to_parquet("--query=SELECT n FROM t ORDER BY n DESC")
    assert found["n"].to_pylist() == list(range(1999, -1, -1))


@on("mariadb")
def test_half_a_pair_is_set_aside(penstock, database):
    database.execute("CREATE TABLE t (id int, v text)", "INSERT INTO t VALUES (1, _ucs2 X'D83D'), (2, 'ok')")
    penstock.copy(database.address, "out.csv", "--table=t", "--rejects=bad.csv")
    assert (penstock.folder / "out.csv").read_text() == "id,v\n2,ok\n"
    assert b"not valid Unicode" in (penstock.folder / "bad.csv").read_bytes()


@on("mariadb")
def test_mariadb_without_the_right_to_temporary_tables(penstock, database):
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, d date)",
        "INSERT INTO t SELECT seq, '2020-01-02' FROM seq_1_to_600",
        f"CREATE USER {database.name}@'127.0.0.1'",
        f"GRANT SELECT ON {database.name}.* TO {database.name}@'127.0.0.1'",
    )
    arguments = ["copy", database.address_with(user=database.name), "-", "--target-format=csv", "--columns=d"]
    by_key = penstock.run(*arguments, "--table=t", "--where=id > 100")
    at_once = penstock.run(*arguments, "--query=SELECT * FROM t WHERE id > 100")
    assert by_key.stdout == at_once.stdout == b"d\n" + b"2020-01-02\n" * 500
    assert "in memory" not in by_key.stderr
    assert "in memory" in at_once.stderr


@every_driver
def test_one_moment_by_default_and_ranges_when_quiet(penstock, copier, database):
    database.execute("CREATE TABLE t (id bigint PRIMARY KEY, v varchar(99))")
    ids = [-(2**63), *range(60000), 2**63 - 1]
    database.insert("t", [(i, "x" * 99) for i in ids])
    database.execute(
        {"mysql": "ANALYZE TABLE t", "sqlite": "PRAGMA journal_mode = WAL"}.get(database.engine, "ANALYZE")
    )

    report = penstock.copy(
        database.address, "out.csv", "--table=t", "--source-quiet", "--jobs=3", "--where=id <> 5"
    )
    assert report["readers"] > 1
    assert "nobody is writing" in report["consistency"]
    assert pa.csv.read_csv(penstock.folder / "out.csv")["id"].to_pylist() == [i for i in ids if i != 5]

    process = copier.start_stalled("--table=t", "--jobs=3", "--memory=64MiB")
    database.execute("DELETE FROM t WHERE id > 50000")
    assert finish_stalled(process)["id"] == list(map(str, ids))


@every_driver
def test_names_are_not_patterns(penstock, copier, database):
    names = ["a_b", "axb", "a%b", "Mixed Case", "dot.ted", "größe"]
    for name in names:
        database.execute(
            f"CREATE TABLE {database.quote(name)} AS SELECT '{name}' AS {database.quote(name + '?')}"
        )
    listing = penstock.run("show", database.address).stdout.decode()
    for name in names:
        assert name in listing
        assert copier.to_csv("--table", name) == {name + "?": [name]}
    assert "did you mean" in copier.refuse("--table=a_c")
