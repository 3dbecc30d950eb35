"""Every PostgreSQL type, with its extremes, to Parquet and to CSV."""

import datetime as dt
import math
import os
import random
import subprocess
import tempfile
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.database_fixtures import Database
from support.postgres import Postgres

DEFINITIONS = """
    CREATE TYPE mood AS ENUM ('sad', 'größe');
    CREATE TYPE pair AS (a int, b text);
    CREATE DOMAIN price AS numeric(7,2);
    CREATE DOMAIN positive_price AS price CHECK (VALUE > 0);
    CREATE DOMAIN feeling AS mood;
    CREATE DOMAIN numbers AS int[];
"""
STRINGS = ["", " ", "NULL", "\\N", "\\.", "D:\\new\\", 'a,"b"\r\nc', "\U0001f6b0é", "x" * 8001]


def decimals(*texts):
    return {text: Decimal(text) for text in texts}


def as_is(*texts):
    return {text: text for text in texts}


# The type, what PyArrow should call it, and the value that it should see for each literal.
TYPES = {
    "boolean": (pa.bool_(), {"true": True, "false": False}),
    "smallint": (pa.int16(), {str(n): n for n in (-(2**15), 2**15 - 1, 0)}),
    "integer": (pa.int32(), {str(n): n for n in (-(2**31), 2**31 - 1, -1)}),
    "bigint": (pa.int64(), {str(n): n for n in (-(2**63), 2**63 - 1, 2**53 + 1)}),
    "oid": (pa.uint32(), {"0": 0, "4294967295": 2**32 - 1}),
    "real": (pa.float32(), {"3.4028235e38": (2 - 2**-23) * 2**127, "1e-45": 2**-149, "-Infinity": -math.inf}),
    "float8": (pa.float64(), {t: float(t) for t in ("1.7976931348623157e308", "5e-324", "-0", "NaN", "0.1")}),
    "numeric(5,0)": (pa.decimal128(5, 0), decimals("31415", "-99999", "0", "10000")),
    "numeric(9,9)": (pa.decimal128(9, 9), decimals("-0.999999999", "0.000000001")),
    "numeric(18,3)": (pa.decimal128(18, 3), decimals("-999999999999999.999", "0.010", "12.500")),
    "numeric(38,10)": (pa.decimal128(38, 10), decimals("-1234567890123456789012345678.0123456789")),
    "numeric(38,0)": (pa.decimal128(38, 0), decimals("9" * 38, "-" + "9" * 38, "1" + "0" * 37)),
    "numeric(39,1)": (pa.string(), as_is("9" * 38 + ".9", "0.0")),
    "numeric": (pa.string(), as_is("7", "0.66666666666666666667", f"{1e-45:.45f}", "1" + "0" * 45, "NaN")),
    "money": (
        pa.decimal128(19, 2),
        decimals("-92233720368547758.08", "92233720368547758.07", "12.30"),
    ),
    "text": (pa.string(), as_is(*STRINGS)),
    "varchar(3)": (pa.string(), as_is("a  ", "äöü")),
    "char(3)": (pa.string(), {"a": "a  ", "": "   "}),
    "name": (pa.string(), as_is("pg_class")),
    '"char"': (pa.string(), as_is("r", "")),
    "bytea": (pa.binary(), {"\\x": b"", "\\x6100ff": b"a\0\xff"}),
    "date": (pa.date32(), {t: dt.date.fromisoformat(t) for t in ("0001-01-01", "0007-05-06", "9999-12-31")}),
    "time": (pa.time64("us"), {t: dt.time.fromisoformat(t) for t in ("00:00:00", "23:59:59.999999")}),
    "timestamp": (
        pa.timestamp("us"),
        {t: dt.datetime.fromisoformat(t) for t in ("2025-03-30 02:30:00", "9999-12-31 23:59:59.999999")},
    ),
    "timestamptz": (
        pa.timestamp("us", "UTC"),
        {"2025-06-01 12:00:00+05:30": dt.datetime(2025, 6, 1, 6, 30, tzinfo=dt.UTC)},
    ),
    "positive_price": (pa.decimal128(7, 2), decimals("99999.99")),
    "mood": (pa.string(), as_is("sad", "größe")),
    "feeling": (pa.string(), as_is("sad")),
    "pair": (pa.string(), as_is("(,)", '(1,"a b")')),
    "numbers": (pa.string(), as_is("{}", "{{1,NULL},{3,4}}", "[0:1]={5,6}")),
    "float8[]": (pa.string(), as_is("{0.30000000000000004}")),
    "bytea[]": (pa.string(), as_is('{"\\\\x00ff"}')),
    "money[]": (pa.string(), as_is("{$1.50}")),
    "interval[]": (pa.string(), as_is('{"1 year -2 days +03:00:00"}')),
    "daterange": (pa.string(), as_is("[2025-02-01,2025-03-04)", "empty")),
    "tstzrange": (pa.string(), as_is('["2025-06-01 06:30:00+00",)')),
    "timetz": (pa.string(), as_is("12:00:00.5+05:30")),
    "inet": (pa.string(), as_is("127.0.0.1", "::1/64")),
    "bit varying": (pa.string(), as_is("", "0010")),
    "point": (pa.string(), as_is("(0.1,1e+100)")),
    "xml": (pa.string(), as_is("<a>ü</a>")),
}
# Those that PyArrow has no plain type for. DuckDB reads them, and prints them as the server does.
OTHER_TYPES = {
    "uuid": ["00112233-4455-6677-8899-aabbccddeeff", "ffffffff-ffff-ffff-ffff-ffffffffffff"],
    "json": ['{"b":  1, "b": 2}', "null"],
    "jsonb": ['{"a": [1.50, "ü"]}', '""'],
}
ODD_SETTINGS = (
    "-c TimeZone=Asia/Kolkata -c DateStyle=German -c IntervalStyle=sql_standard -c extra_float_digits=-5"
    " -c bytea_output=escape -c standard_conforming_strings=off"
)
ODD_ENVIRONMENT = {"PGOPTIONS": ODD_SETTINGS, "PGCLIENTENCODING": "LATIN1", "TZ": "Europe/Berlin"}


def create_table(pg, literals):
    """Table t has a column named after each type. It holds the literals, and then NULLs."""
    columns = ", ".join(f'"{kind.replace(chr(34), "")}" {kind}' for kind in literals)
    n_rows = max(map(len, literals.values())) + 1
    pg.sql(f"{DEFINITIONS} CREATE TABLE t ({columns})")
    with pg.connect() as connection, connection.cursor().copy("COPY t FROM STDIN") as copy:
        for row in zip(*(pad(texts, n_rows) for texts in literals.values()), strict=True):
            copy.write_row(row)
    return n_rows


def pad(values, n_rows):
    return [*values] + [None] * (n_rows - len(values))


def plain(value):
    """Tells NaN and -0.0 by their spelling, and ignores which class stands for UTC."""
    return value.isoformat() if isinstance(value, dt.datetime) else repr(value)


@pytest.mark.parametrize("environment", [{}, ODD_ENVIRONMENT], ids=["plain", "odd settings"])
def test_every_type_reaches_parquet(pg, environment):
    n_rows = create_table(pg, {kind: list(values) for kind, (_, values) in TYPES.items()} | OTHER_TYPES)
    path = pg.to_file("parquet", "--table=t", env=environment)
    for column, (kind, (arrow_type, values)) in zip(pq.read_table(path).columns, TYPES.items(), strict=False):
        assert column.type == arrow_type, kind
        assert [*map(plain, column.to_pylist())] == [*map(plain, pad(values.values(), n_rows))], kind
    for kind, texts in OTHER_TYPES.items():
        rows = duckdb.sql(f"""SELECT "{kind}"::varchar, typeof("{kind}") FROM '{path}'""").fetchall()
        assert rows == [(text, "UUID" if kind == "uuid" else "VARCHAR") for text in pad(texts, n_rows)]


@pytest.mark.parametrize("environment", [{}, ODD_ENVIRONMENT], ids=["plain", "odd settings"])
def test_every_type_returns_from_csv_unchanged(pg, environment):
    extremes = {
        "date": ["4713-01-01 BC", "5874897-12-31", "infinity", "-infinity"],
        "time": ["24:00:00"],
        "timestamp": ["4713-01-01 00:00:00 BC", "294247-01-10 04:00:54.775806", "infinity", "-infinity"],
        "timestamptz": ["0044-03-15 12:00:00+00 BC", "infinity", "-infinity"],
        "interval": ["178000000 years", "-1 mons +2 days -00:00:00.000001", "0", "2147483647 hours"],
        "numeric(5,0)": ["NaN"],
        "numeric": ["1e131071", "-1e-16383", "0.000", *["Infinity", "-Infinity"] * (pg.version >= 14)],
    }
    literals = {kind: list(values) for kind, (_, values) in TYPES.items()} | OTHER_TYPES
    create_table(pg, literals | {kind: literals.get(kind, []) + texts for kind, texts in extremes.items()})
    data = pg.to_file("csv", "--table=t", env=environment).read_bytes()
    pg.sql("CREATE TABLE back (LIKE t)")
    with pg.connect() as connection, connection.cursor().copy("COPY back FROM STDIN CSV HEADER") as copy:
        copy.write(data)
    assert pg.sql("SELECT back::text FROM back") == pg.sql("SELECT t::text FROM t")


def test_a_query_gives_the_same_types_as_its_table(pg):
    create_table(pg, {kind: list(values) for kind, (_, values) in TYPES.items() if kind != "float8"})
    assert pg.to_parquet("--query=TABLE t").equals(pg.to_parquet("--table=t"))


def test_random_decimals_match_the_servers_text(pg):
    dice = random.Random(1)
    shapes = [(p, dice.randint(0, p)) for p in range(1, 39)]

    def number(precision, scale):
        digits = "".join(dice.choices("0001234567899", k=dice.randint(1, precision)))
        return f"{dice.choice('+-')}{digits}e-{scale}"

    create_table(pg, {f"numeric({p},{s})": [number(p, s) for _ in range(300)] for p, s in shapes})
    expected = [list(column) for column in zip(*pg.sql("TABLE t"), strict=True)]
    assert list(pg.to_parquet("--table=t").to_pydict().values()) == expected
    texts = [[None if value is None else f"{value:f}" for value in column] for column in expected]
    assert list(pg.to_csv("--table=t").values()) == texts


def test_scales_outside_the_precision(pg):
    if pg.version < 15:
        pytest.skip("they came with version 15")
    create_table(pg, {"numeric(3,-2)": ["-99900"], "numeric(2,5)": ["0.00099"], "numeric(2,-37)": ["1e38"]})
    table = pg.to_parquet("--table=t")
    assert table.schema.types == [pa.decimal128(5, 0), pa.decimal128(5, 5), pa.string()]
    assert [*table.to_pylist()[0].values()] == [Decimal("-99900"), Decimal("0.00099"), "1" + "0" * 38]


@pytest.mark.parametrize(
    ("kind", "fine", "unfit", "cause"),
    [
        ("numeric(10,2)", "1", "NaN", '"NaN" does not fit decimal(10,2)'),
        ("timestamp", "2025-01-01", "294276-12-31 23:59:59.999999", "294247"),
        ("timestamptz", "2025-01-01", "infinity", "--infinity"),
        ("date", "2025-01-01", "-infinity", "--infinity"),
    ],
)
def test_what_parquet_cannot_hold_is_refused_by_place(pg, kind, fine, unfit, cause):
    pg.sql(f"""
        CREATE TABLE odd AS SELECT n, (CASE n WHEN 70000 THEN '{unfit}' ELSE '{fine}' END)::{kind} AS x
        FROM generate_series(1, 80000) n""")
    message = pg.refuse("--table=odd")
    assert 'odd, row 70000, column "x"' in message.replace("70,000", "70000")
    assert cause in message


def test_an_infinite_interval_is_not_taken_for_a_long_one(pg):
    if pg.version >= 17:
        assert "infinite" in pg.refuse("--query=SELECT interval '-infinity'", suffix="csv")
    assert pg.to_csv("--query=SELECT interval '2147483647 months 2147483647 days' AS i") == {
        "i": ["P178956970Y7M2147483647D"]
    }


def test_money_keeps_the_decimals_of_the_servers_currency(penstock, monkeypatch):
    with tempfile.TemporaryDirectory() as locales:
        os.chmod(locales, 0o755)
        for name in ("de_DE", "is_IS"):
            subprocess.run(["localedef", "-i", name, "-f", "ISO-8859-15", f"{locales}/{name}"], check=True)
        monkeypatch.setenv("LOCPATH", locales)
        with Postgres() as server:
            for name, amount in {"de_DE": "1234.50", "is_IS": "1234"}.items():
                pg = Database(penstock, server)
                pg.sql(f"ALTER DATABASE {pg.name} SET lc_monetary = '{name}'")
                pg.sql(f"CREATE TABLE t AS SELECT {amount}::money AS m")
                assert pg.to_csv("--table=t") == {"m": [amount]}
                assert pg.to_parquet("--table=t").to_pydict() == {"m": [Decimal(amount)]}
                pg.sql("CREATE TABLE u AS SELECT m, ARRAY[1] AS as_text FROM t")
                penstock.copy(pg.address, pg.address, "--table=u", "--into=v")
                assert pg.sql("SELECT m::numeric FROM v") == [(Decimal(amount),)]


def test_other_encodings_arrive_as_utf8(penstock, postgres):
    latin = Database(penstock, postgres, "ENCODING 'LATIN1'")
    latin.sql("""CREATE TABLE "größe" AS SELECT 'é'::text AS "ü", '{ß}'::text[] AS a, '"ñ"'::jsonb AS j""")
    assert latin.to_csv("--table=größe") == {"ü": ["é"], "a": ["{ß}"], "j": ['"ñ"']}


def test_stray_bytes_in_sql_ascii_are_refused_with_a_way_out(penstock, postgres):
    raw = Database(penstock, postgres, "ENCODING 'SQL_ASCII'")
    raw.sql(r"CREATE TABLE t AS VALUES ('é'), (E'caf\351')")
    for suffix in ("parquet", "csv"):
        assert 'row 2, column "column1": "caf\\xE9" is not UTF-8' in raw.refuse("--table=t", suffix=suffix)
    repaired = "convert_from(convert(textsend(column1), 'LATIN1', 'UTF8'), 'UTF8')"
    assert raw.to_csv(f"--query=SELECT {repaired} AS x FROM t OFFSET 1") == {"x": ["café"]}


def test_the_schema_keeps_not_null_and_the_declared_types(pg):
    pg.sql(f"{DEFINITIONS} CREATE TABLE t (id int PRIMARY KEY, code varchar(12) NOT NULL, cost price)")
    table = pg.to_parquet("--table=t")
    assert (table.num_rows, [field.nullable for field in table.schema]) == (0, [False, False, True])
    shown = pg.penstock.run("show", pg.address, "--table=t").stdout.decode()
    assert "character varying(12)" in shown
    assert "price" in shown

    pg.sql("INSERT INTO t VALUES (1, 'a')")
    joined = pg.to_parquet("--query=SELECT b.id FROM t a LEFT JOIN t b ON false")
    assert joined.to_pydict() == {"id": [None]}
