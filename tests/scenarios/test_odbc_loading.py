"""What drivers and their servers change in silence when they load, and an engine that is not known."""

import datetime as dt
import random
import re
import struct
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.database_fixtures import Copier
from support.databases import ODBC_KINDS
from support.odbc import build_stranger

every_driver = pytest.mark.parametrize("database", ODBC_KINDS, indirect=True)


def make_rows(n_rows):
    chance = random.Random(4)
    makers = {
        "id": (pa.int64(), lambda i: i - 2**62),
        "small": (pa.int32(), lambda i: chance.randrange(-(2**31), 2**31)),
        "real": (pa.float64(), lambda i: struct.unpack("d", struct.pack("Q", chance.getrandbits(62)))[0]),
        "price": (
            pa.decimal128(15, 4),
            lambda i: Decimal(chance.randrange(-(10**15) + 1, 10**15)).scaleb(-4),
        ),
        "what?": (
            pa.string(),
            lambda i: chance.choice(["", " ", "NULL", "\\", "'{x}\r\n", "🚰é" * chance.choice([1, 900])]),
        ),
        "bytes": (pa.binary(), lambda i: chance.randbytes(chance.choice([0, 3, 3, 5000]))),
        "day": (pa.date32(), lambda i: dt.date.fromordinal(chance.randrange(1, 3652060))),
        "moment": (
            pa.timestamp("us"),
            lambda i: dt.datetime.min + dt.timedelta(microseconds=chance.randrange(3 * 10**17)),
        ),
    }
    return pa.table(
        {
            name: pa.array(
                [make(i) if name == "id" or (i and chance.random() < 0.9) else None for i in range(n_rows)],
                kind,
            )
            for name, (kind, make) in makers.items()
        }
    )


@every_driver
def test_random_rows_survive_the_round_trip(penstock, database):
    rows = make_rows(1500)
    pq.write_table(rows, penstock.folder / "in.parquet")
    penstock.copy("in.parquet", database.address, "--into=t", env={"LC_ALL": "C"})
    stored = database.rows("t")
    for index in (0, 1, 2, 4, 5):
        assert [row[index] for row in stored] == rows.column(index).to_pylist()
    assert (
        Copier(penstock, database.address).to_parquet("--table=t").sort_by("id").to_pydict()
        == rows.to_pydict()
    )


CHANGED = {
    "postgresql": [
        ("numeric(50,2)", "1.230", "1.234"),
        ("numeric(5,1)[]", "{1.5}", "{1.55}"),
        ("timetz(0)", "01:02:03+01", "01:02:03.5+01"),
        ("name", "n" * 63, "n" * 64),
        ("int CHECK (v > 0)", "1", "-1"),
    ],
    "mysql": [
        ("decimal(50,2)", "1.23", "1.234"),
        ("varchar(5) CHARACTER SET latin1", "é", "🚰"),
        ("enum('a', 'it''s')", "it's", "A"),
        ("set('a', 'b')", "a,b", "b,a"),
        ("char(3)", "a", "a "),
        ("float(5,1)", "1.5", "1.25"),
        ("double", "1.5", "NaN"),
        ("year", "1999", "99"),
        ("date", "9999-12-31", "0044-03-15 BC"),
        ("time(1)", "01:02:03.5", "01:02:03.55"),
    ],
    "sqlite": [
        ("decimal(20,2)", "1.25", "123456789012345678.25"),
        ("numeric", "7", "007"),
        ("real", "1.5", "NaN"),
        ("text UNIQUE ON CONFLICT IGNORE CHECK (v <> 'b')", "a", "b"),
    ],
}


@every_driver
def test_a_value_that_would_change_is_refused(penstock, database):
    for number, (kind, good, bad) in enumerate(CHANGED[database.engine]):
        database.execute(f"CREATE TABLE t{number} (id int, v {kind})")
        (penstock.folder / "in.csv").write_text(f'id,v\n1,"{good}"\n2,"{bad}"\n3,\n')
        arguments = ["in.csv", database.address, f"--into=t{number}", "--mode=append"]
        report = penstock.copy(*arguments, f"--rejects=bad{number}.csv")
        assert report["rowsSkipped"] == 1, kind
        assert [row[0] for row in database.rows(f"t{number}")] == [1, 3], kind


@every_driver
def test_a_row_in_the_middle_of_an_array_fails_the_load(penstock, database):
    database.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (500)")
    (penstock.folder / "in.csv").write_text("id\n" + "".join(f"{i}\n" for i in range(1, 1001)))
    assert re.search(
        "row 500|line 501", penstock.refuse("in.csv", database.address, "--into=t", "--mode=append")
    )
    assert database.rows("t") == [(500,)]


@every_driver
def test_keys_references_and_numbering_come_from_the_catalog(penstock, database):
    identity = {
        "postgresql": "int GENERATED ALWAYS AS IDENTITY",
        "mysql": "int AUTO_INCREMENT",
        "sqlite": "INTEGER",
    }[database.engine]
    database.execute(
        f"CREATE TABLE t (id {identity} PRIMARY KEY, v int, twice int GENERATED ALWAYS AS (2 * v) STORED)",
        "CREATE TABLE child (t_id int REFERENCES t"
        + " (id)" * (database.engine == "mysql")
        + " ON DELETE CASCADE)",
        "CREATE TABLE pairs (a int NOT NULL, b int NOT NULL, v int, UNIQUE (b, a))",
        *["CREATE UNIQUE INDEX partial ON pairs (v) WHERE a < 0"] * (database.engine != "mysql"),
        "INSERT INTO t (v) VALUES (1), (2)",
        "INSERT INTO child VALUES (1)",
        "INSERT INTO pairs VALUES (1, 2, 3)",
    )
    (penstock.folder / "t.csv").write_text("id,v\n1,5\n40,6\n")
    penstock.copy("t.csv", database.address, "--mode=replace")
    database.execute("INSERT INTO t (v) VALUES (7)")
    assert database.rows("t") == [(1, 5, 10), (40, 6, 12), (41, 7, 14)]
    assert database.rows("child") == [(1,)]

    shown = penstock.run("show", database.address, "--table=pairs").stdout.decode()
    assert re.findall(r"(\w+) key: +(.*)", shown) == [("Unique", "b, a")]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build_stranger("PostgreSQL Unicode", tmp_path_factory.mktemp("stranger"))


class TestAnUnknownEngine:
    """PostgreSQL's driver under another name stands in, so only ODBC's own calls guide the copy."""

    @pytest.fixture
    def database(self, new_database, library):
        database = new_database("odbc-postgresql")
        database.address = database.address.replace("{PostgreSQL Unicode}", str(library))
        return database

    def test_round_trip(self, penstock, database):
        rows = make_rows(400).drop_columns(["real", "moment"]).rename_columns({"what?": "größe 🚰"})
        pq.write_table(rows, penstock.folder / "in.parquet")
        penstock.copy("in.parquet", database.address, "--into=a_b")
        database.execute("CREATE TABLE axb (other int)")
        assert [str(row) for row in database.fetch("SELECT id, small, bytes FROM a_b ORDER BY 1")] == [
            str(tuple(row.values())) for row in rows.select(["id", "small", "bytes"]).to_pylist()
        ]
        copier = Copier(penstock, database.address)
        for selection in ("--table=a_b", "--query=SELECT * FROM a_b"):
            assert copier.to_parquet(selection).sort_by("id").to_pydict() == rows.to_pydict()

    def test_modes_are_atomic(self, penstock, database):
        database.execute("CREATE TABLE t (id int PRIMARY KEY, v varchar(9) CHECK (v <> 'bad'))")
        arguments = ["in.csv", database.address, "--into=t"]
        for mode, lines, expected in [
            ("append", "1,a\n2,b", [(1, "a"), (2, "b")]),
            ("upsert", "2,c\n3,d", [(1, "a"), (2, "c"), (3, "d")]),
            ("replace", "4,e", [(4, "e")]),
        ]:
            (penstock.folder / "in.csv").write_text(f"id,v\n{lines}\n")
            penstock.copy(*arguments, f"--mode={mode}")
            (penstock.folder / "in.csv").write_text("id,v\n7,ok\n8,bad\n9,ok\n")
            assert "check constraint" in penstock.refuse(*arguments, f"--mode={mode}")
            assert database.rows("t") == expected
        assert database.tables() == ["t"]

    def test_referenced_rows_keep_their_children(self, penstock, database):
        database.execute(
            "CREATE TABLE t (id int PRIMARY KEY, at timestamp(3))",
            "CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE)",
            "INSERT INTO t VALUES (1), (2)",
            "INSERT INTO child VALUES (1)",
        )
        (penstock.folder / "t.csv").write_text("id,at\n1,2020-01-02 03:04:05.678\n")
        penstock.copy("t.csv", database.address, "--mode=replace")
        assert database.rows("t") == [(1, dt.datetime(2020, 1, 2, 3, 4, 5, 678000))]
        assert database.rows("child") == [(1,)]

    def test_what_the_driver_loses_is_noticed(self, penstock, database):
        database.execute("CREATE TABLE t AS SELECT repeat('x', 70000)::varchar AS v, now() AS zoned")
        copier = Copier(penstock, database.address)
        assert copier.to_csv("--table=t", "--columns=v") == {"v": ["x" * 70000]}
        assert "zoned" in copier.refuse("--table=t")

    def test_a_table_in_another_schema_is_not_the_target(self, penstock, database):
        database.execute("CREATE SCHEMA other", "CREATE TABLE other.t AS SELECT 1 AS id")
        (penstock.folder / "t.csv").write_text("id\n2\n")
        penstock.copy("t.csv", database.address, "--mode=replace")
        assert database.fetch("SELECT * FROM other.t, public.t") == [(1, 2)]
