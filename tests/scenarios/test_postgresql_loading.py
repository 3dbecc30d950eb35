"""What is particular to PostgreSQL as a target. The server's own text is the judge of each value."""

import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.database_fixtures import Database, read_csv_text

TYPES = """CREATE TYPE mood AS ENUM ('sad', E'a\\\\b\\tc'); CREATE DOMAIN feeling AS mood;
    CREATE DOMAIN price AS numeric(8,2) CHECK (VALUE > 0); CREATE TYPE pair AS (a int, b text)"""

BINARY_COLUMNS = {
    "numeric(10,2)": ["NaN", "-99999999.99"],
    "numeric": ["NaN", "1e-45", "-1e131071", "1.500"],
    "numeric(60,30)": ["-" + "9" * 30 + "." + "9" * 30],
    "price": ["NaN", "0.01"],
    "feeling": ["a\\b\tc"],
    "money": ["-92233720368547758.08", "12.34"],
    "json": ['{"b": 1,  "b": "\\\\."}'],
    "jsonb": ['{"a": [1.10, "\\n"]}'],
    "character(4)": ["a", ""],
    "name": ["n" * 63],
    "oid": ["4294967295"],
    "real": ["-0", "NaN", "1e-45"],
    "timestamp(3) without time zone": ["infinity", "4714-11-24 00:00:00.001 BC"],
    "date": ["-infinity", "5874897-12-31"],
    "time without time zone": ["24:00:00"],
    "interval": ["-178000000 years", "-1 day +0.000001 seconds"],
    "bytea": ["\\x5c2e0a00"],
    "text": ["\\.", "\\N", "a\r\n\\.\n\tb\\"],
}
TEXT_COLUMNS = {
    "numeric(5,2)[]": ["{1.50,NaN,NULL}", "[0:0]={1}"],
    "text[]": ['{"a\\\\","\\"",NULL,"NULL"}'],
    "mood[]": ["{sad}"],
    "pair": ["(,)", '(1,"a b")'],
    "tstzrange": ["[2025-01-01 00:00+05,infinity)", "empty"],
    "time(2) with time zone": ["12:00:00.25+05:30"],
    "interval day": ["3 days"],
    "bit(3)": ["101"],
    '"char"': ["x"],
}


def texts(database, table):
    return database.sql(f"SELECT t::text FROM {table} t ORDER BY 1")


def types(database, table):
    rows = database.sql(
        "SELECT format_type(atttypid, atttypmod) FROM pg_attribute"
        f" WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum"
    )
    return [name for (name,) in rows]


def load(pg, text, *arguments, address=None, status=0):
    """Appends a CSV file to t, and returns the messages."""
    (pg.penstock.folder / "t.csv").write_text(text)
    command = ["copy", "t.csv", address or pg.address, "--mode=append", *arguments]
    return pg.penstock.run(*command, status=status).stderr


@pytest.mark.parametrize("columns", [BINARY_COLUMNS, BINARY_COLUMNS | TEXT_COLUMNS], ids=["binary", "text"])
def test_a_copy_within_postgresql_keeps_types_and_values(pg, columns):
    pg.sql(TYPES)
    pg.sql(f"CREATE TABLE a ({', '.join(f'c{i} {kind}' for i, kind in enumerate(columns))})")
    for row in range(5):
        values = [spellings[row] if row < len(spellings) else None for spellings in columns.values()]
        pg.sql(f"INSERT INTO a VALUES ({', '.join(['%s'] * len(columns))})", values)
    for setting in ("IntervalStyle = sql_standard", "array_nulls = off", "DateStyle = German"):
        pg.sql(f"ALTER DATABASE {pg.name} SET {setting}")
    pg.sql(f"ALTER DATABASE {pg.name} SET log_statement = mod")

    for mode in ("create", "replace"):
        pg.penstock.copy(pg.address, pg.address, "--table=a", "--into=b", f"--mode={mode}")
        assert types(pg, "b") == list(columns)
        assert texts(pg, "b") == texts(pg, "a")
        last_format = pg.server.log.read_text().rpartition("FROM STDIN (FORMAT ")[2]
        assert last_format.startswith("binary" if columns is BINARY_COLUMNS else "text")


def test_types_that_the_target_lacks_give_way(pg):
    pg.sql(f"{TYPES}; CREATE DOMAIN code AS varchar(3); CREATE SCHEMA s; CREATE TYPE s.e AS ENUM ('x')")
    other = Database(pg.penstock, pg.server)
    pg.sql("CREATE TABLE t AS SELECT 'sad'::mood, '(1,a)'::pair, 'abc'::code, 'x'::s.e")
    pg.penstock.copy(pg.address, other.address, "--query=SELECT *, ROW(1, 2) FROM t", "--into=t")
    assert types(other, "t") == ["text", "text", "character varying(3)", "text", "text"]
    assert other.sql("TABLE t") == [("sad", "(1,a)", "abc", "x", "(1,2)")]


def test_random_decimals_reach_the_server_exactly(pg, tmp_path):
    chance = random.Random(1)
    columns = {}
    for number in range(60):
        precision = chance.randint(1, 38)
        scale, n_digits = chance.randint(0, precision), chance.randint(1, precision)
        limits = [10 ** chance.randint(0, n_digits) - 1 for _ in range(50)]
        values = [Decimal(f"{chance.randint(-limit, limit)}e-{scale}") for limit in limits]
        columns[f"c{number}"] = pa.array([*values, None], pa.decimal128(precision, scale))
    table = pa.table(columns)
    pq.write_table(table, tmp_path / "t.parquet")
    pg.penstock.copy("t.parquet", pg.address)
    assert pg.sql("TABLE t") == [tuple(row.values()) for row in table.to_pylist()]


# A type, a value that it holds, and one that the server would change without a word.
NARROW = [
    ("numeric(50,2)", "1.230", "1.234"),
    ("numeric(2,5)", "0.00099", "0.001"),
    ("numeric(3,-2)", "12300", "12345"),
    ("numeric(5,2)[]", "{1.5}", "{1.555}"),
    ("real[]", "{0.1}", "{0.123456789}"),
    ("varchar(2)[]", "{ab}", '{"ab "}'),
    ("timestamp(0)[]", "{2025-01-01}", '{"2025-01-01 00:00:00.5"}'),
    ("interval", "P1Y2M-3DT4H5M6.5S", "PT0.0000001S"),
    ("interval", "1 year 2 mons -3 days 04:05:06.5", "soon"),
    ("interval year", "P2Y", "P2Y1M"),
    ("timetz(0)", "12:00:00+02", "12:00:00.5+02"),
    ('"char"', "a", "ab"),
    ("name", "n" * 63, "n" * 64),
    ("money", "92233720368547758.07", "92233720368547758.08"),
    ("tsvector", "a:1", "a:"),
    ("date", "4714-11-24 BC", "5877642-06-24 BC"),
]


def test_nothing_is_rounded_or_cut(pg, tmp_path):
    cases = [case for case in NARROW if pg.version >= 15 or case[0] not in ("numeric(2,5)", "numeric(3,-2)")]
    pg.sql(f"CREATE TABLE t ({', '.join(f'c{i} {case[0]}' for i, case in enumerate(cases))})")
    good = [case[1] for case in cases]
    rows = [[*good[:i], case[2], *good[i + 1 :]] for i, case in enumerate(cases)]
    lines = [[f"c{i}" for i in range(len(cases))], *rows[:5], good, *rows[5:]]
    text = "".join(",".join('"' + cell.replace('"', '""') + '"' for cell in line) + "\n" for line in lines)
    load(pg, text, "--rejects=bad.csv")

    expected = ", ".join(f"%s::{case[0]}" for case in cases)
    assert texts(pg, "t") == pg.sql(f"SELECT ROW({expected})::text", good)
    rejected = read_csv_text((tmp_path / "bad.csv").read_bytes())
    assert len(rejected["c0"]) == len(cases)
    for i, case in enumerate(cases):
        assert f'column "c{i}"' in rejected["_penstock_place"][rejected[f"c{i}"].index(case[2])]


def test_nan_from_a_file_is_kept_beside_rounding(pg):
    pg.sql("CREATE TABLE t (a numeric(5,2), b numeric(18,2), c numeric(38,2))")
    load(pg, "a,b,c\nNaN,nan,NaN\n1.239,1,\n", "--allow=round")
    assert texts(pg, "t") == [("(1.24,1.00,)",), ("(NaN,NaN,NaN)",)]


def test_nanoseconds_are_dropped_only_on_request(pg, tmp_path):
    pq.write_table(pa.table({"at": pa.array([1000, 1999], pa.timestamp("ns"))}), tmp_path / "t.parquet")
    assert "--allow round" in pg.penstock.refuse("t.parquet", pg.address)
    pg.penstock.copy("t.parquet", pg.address, "--allow=round")
    assert texts(pg, "t") == [('("1970-01-01 00:00:00.000001")',)] * 2


def test_a_refusal_names_its_row_and_column(pg):
    pg.sql("""CREATE DOMAIN even AS int CHECK (VALUE % 2 = 0);
        CREATE TABLE t (id int PRIMARY KEY, "a: b" even) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (3000);
        CREATE TABLE high PARTITION OF t FOR VALUES FROM (3000) TO (9000)""")
    rows = "id,a: b\n" + "".join(f"{n},2\n" for n in range(6000))
    assert 'line 6002, column "a: b"' in load(pg, rows + "7000,1\n7001,2\n", status=1)
    assert "line 6002: PostgreSQL says: duplicate key" in load(pg, rows + "17,2\n7001,2\n", status=1)
    assert "line 6002: PostgreSQL says: no partition" in load(pg, rows + "9000,2\n7001,2\n", status=1)
    load(pg, rows)
    assert pg.sql("SELECT count(*) FROM high") == [(3000,)]


def test_a_talkative_trigger_does_not_stall_the_load(pg):
    pg.sql("""CREATE TABLE t (v text);
        CREATE FUNCTION talk() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN RAISE NOTICE ''%'', NEW.v; RETURN NEW; END';
        CREATE TRIGGER talk BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION talk()""")
    load(pg, "v\n" + ("x" * 20_000 + "\n") * 1000)
    assert pg.sql("SELECT count(*) FROM t") == [(1000,)]


def test_a_trigger_may_fill_in_a_required_column(pg):
    pg.sql("""CREATE TABLE t (v int, w int NOT NULL);
        CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.w = 2; RETURN NEW; END';
        CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fill()""")
    load(pg, "v\n1\n")
    assert pg.sql("TABLE t") == [(1, 2)]


def test_sequences_move_in_their_own_direction_and_never_back(pg):
    pg.sql("""CREATE SEQUENCE down INCREMENT -1; CREATE SEQUENCE small MAXVALUE 100; CREATE SEQUENCE ahead;
        ALTER SEQUENCE ahead RESTART 500;
        CREATE TABLE t (a int GENERATED ALWAYS AS IDENTITY, b int DEFAULT nextval('down'),
            c int DEFAULT nextval('small'), d int DEFAULT nextval('ahead'), e serial,
            f int GENERATED ALWAYS AS (a * 2) STORED)""")
    load(pg, "a,b,c,d,e,f\n7,-7,7,7,1,0\n3,-3,1000,3,0,0\n")
    assert pg.sql("INSERT INTO t DEFAULT VALUES RETURNING *") == [(8, -8, 8, 500, 2, 16)]

    address = pg.add_role()
    pg.sql(f"GRANT INSERT ON t TO {pg.name}")
    assert "Sequence t_a_seq was not moved" in load(pg, "a,b,c,d,e\n99,0,0,0,0\n", address=address)


def test_a_key_that_points_at_a_partition_is_respected(pg):
    pg.sql("""CREATE TABLE t (id int PRIMARY KEY) PARTITION BY HASH (id);
        CREATE TABLE whole PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE TABLE child (id int REFERENCES whole ON DELETE CASCADE);
        INSERT INTO t VALUES (1); INSERT INTO child VALUES (1)""")
    assert "child" in load(pg, "id\n2\n", "--mode=replace", status=1)
    load(pg, "id\n1\n2\n", "--mode=replace")
    assert pg.sql("TABLE child") == [(1,)]


def test_names_of_new_tables(pg):
    pg.sql(f'CREATE SCHEMA sales; CREATE SCHEMA "My Shop"; CREATE TABLE {"t" * 63} (v int)')
    names = {
        "Orders": '"Orders"',
        "SALES.Line Items": 'sales."Line Items"',
        '"My Shop"."a.""b"""': '"My Shop"."a.""b"""',
    }
    for typed, name in names.items():
        load(pg, "v\n1\n", f"--into={typed}")
        assert pg.sql(f"TABLE {name}") == [(1,)]
    assert "no schema nowhere" in load(pg, "v\n1\n", "--into=nowhere.t", status=1)
    assert "longer" in load(pg, "v\n1\n", f"--into={'t' * 64}", status=1)


def test_other_encodings(penstock, postgres):
    latin = Database(penstock, postgres, "ENCODING LATIN1")
    assert 'line 3, column "v"' in load(latin, "v\né\n€\n", status=1)
    plain = Database(penstock, postgres, "ENCODING SQL_ASCII")
    plain.sql("CREATE TABLE t (v varchar(2))")
    assert "longer" in load(plain, "v\né \n", status=1)


def test_a_read_only_database(pg):
    pg.sql(f"ALTER DATABASE {pg.name} SET default_transaction_read_only = on")
    assert "default_transaction_read_only" in load(pg, "v\n1\n", status=1)


@pytest.mark.parametrize(
    "source",
    [
        "CREATE TABLE s (a int, b int); INSERT INTO s VALUES (1, 2), (2, 4)",
        "CREATE TABLE s (a int, b int GENERATED ALWAYS AS (2 * a) STORED); INSERT INTO s VALUES (1), (2)",
        "CREATE TABLE s AS SELECT 1 a, 2 b; CREATE TABLE c () INHERITS (s); INSERT INTO c VALUES (2, 4)",
    ],
    ids=["plain", "generated", "inherited"],
)
def test_one_reader_gives_what_a_query_would(pg, penstock, source):
    pg.sql(f"{source}; CREATE TABLE t (b int, a int)")
    penstock.copy(pg.address, pg.address, "--table=s", "--into=t", "--mode=append")
    assert pg.sql("SELECT a, b FROM t ORDER BY a") == [(1, 2), (2, 4)]
