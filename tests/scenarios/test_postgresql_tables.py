"""Which rows are read from each kind of PostgreSQL relation, and under which names."""

import contextlib
import hashlib
import re

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from support.database_fixtures import finish_stalled, wait_until

N_ROWS = 60_000
ROWS = f"SELECT n AS id, md5(n::text) AS hash FROM generate_series(1, {N_ROWS}) n"

# Nested, with a leaf whose columns lie in another order, an empty leaf, and many tiny ones.
PARTITIONED = f"""
    CREATE TABLE t (id int NOT NULL, hash text) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF t FOR VALUES FROM (1) TO (1000) PARTITION BY HASH (id);
    DO $$ BEGIN FOR i IN 0..69 LOOP
        EXECUTE format('CREATE TABLE p%s PARTITION OF low FOR VALUES WITH (MODULUS 70, REMAINDER %s)', i, i);
    END LOOP; END $$;
    CREATE TABLE "Turned Round" (gone int, hash text, id int NOT NULL);
    ALTER TABLE "Turned Round" DROP gone;
    ALTER TABLE t ATTACH PARTITION "Turned Round" FOR VALUES FROM (1000) TO (20000);
    CREATE TABLE empty PARTITION OF t FOR VALUES FROM (-5) TO (0);
    CREATE TABLE rest PARTITION OF t DEFAULT;
    INSERT INTO t {ROWS};
"""


def assert_all_rows(columns):
    expected = [(n, hashlib.md5(b"%d" % n).hexdigest()) for n in range(1, N_ROWS + 1)]
    assert sorted(zip(map(int, columns["id"]), columns["hash"], strict=True)) == expected


def copies_logged(pg, run):
    """The COPY statements that `run` causes, each with its backend."""
    pg.sql(f"ALTER DATABASE {pg.name} SET log_statement = 'all'")
    start = pg.server.log.stat().st_size
    run()
    return re.findall(r"\[(\d+)\].*(COPY \(.*)", pg.server.log.read_bytes()[start:].decode())


@pytest.mark.parametrize(
    "definition",
    [
        f"CREATE TABLE t AS {ROWS}",
        f"CREATE TABLE t AS {ROWS} LIMIT 5; ANALYZE t; INSERT INTO t {ROWS} OFFSET 5",
        f"CREATE TABLE t AS {ROWS}; DELETE FROM t; INSERT INTO t {ROWS}; UPDATE t SET id = id WHERE id < 9",
        f"CREATE VIEW t AS {ROWS}",
        f"CREATE MATERIALIZED VIEW t AS {ROWS}",
        PARTITIONED,
        f"""CREATE TABLE t AS {ROWS} LIMIT 100;
            CREATE TABLE a (extra int) INHERITS (t); CREATE TABLE b () INHERITS (t);
            CREATE TABLE ab () INHERITS (a, b); INSERT INTO ab {ROWS} OFFSET 100""",
        f"""CREATE TABLE t (gone int, id int, hash text GENERATED ALWAYS AS (md5(id::text)) STORED);
            INSERT INTO t (id) SELECT generate_series(1, {N_ROWS}); ALTER TABLE t DROP gone""",
    ],
    ids=[
        "never analysed",
        "outgrown",
        "bloated",
        "view",
        "materialized",
        "partitioned",
        "inherited",
        "generated",
    ],
)
def test_every_row_arrives_once(pg, definition):
    pg.sql(definition)
    table = pg.to_parquet("--table=t", "--jobs=3")
    assert table.column_names == ["id", "hash"]
    assert_all_rows(table.to_pydict())


def test_parts_share_connections_and_keep_the_order(pg):
    pg.sql(f"CREATE TABLE t AS {ROWS}")

    def run():
        assert pg.to_csv("--table=t", "--jobs=2")["id"] == [str(n) for n in range(1, N_ROWS + 1)]

    copies = copies_logged(pg, run)
    if pg.version >= 14:
        assert len(copies) > 4
        assert len({backend for backend, _ in copies}) <= 2
    else:
        assert len(copies) == 1


def test_foreign_tables_and_leaves(pg):
    pg.sql(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER self FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '127.0.0.1', port '{pg.server.port}', dbname '{pg.name}');
        CREATE USER MAPPING FOR CURRENT_USER SERVER self OPTIONS (user 'postgres');
        CREATE TABLE far AS {ROWS} LIMIT 500;
        CREATE TABLE t (id int NOT NULL, hash text) PARTITION BY RANGE (id);
        CREATE FOREIGN TABLE remote PARTITION OF t FOR VALUES FROM (1) TO (501) SERVER self
            OPTIONS (table_name 'far');
        CREATE TABLE near PARTITION OF t FOR VALUES FROM (501) TO (MAXVALUE);
        INSERT INTO near {ROWS} OFFSET 500""")
    assert_all_rows(pg.to_parquet("--table=t").to_pydict())
    pg.sql("INSERT INTO far VALUES (NULL, 'the declaration is only a claim')")
    assert pg.to_parquet("--table=remote")["id"].to_pylist() == [*range(1, 501), None]


def test_a_child_may_allow_null(pg):
    pg.sql("CREATE TABLE t (id int NOT NULL); CREATE TABLE child () INHERITS (t)")
    if pg.version < 18:
        pg.sql("ALTER TABLE child ALTER id DROP NOT NULL; INSERT INTO child VALUES (NULL)")
    else:
        pg.sql("ALTER TABLE t ALTER id DROP NOT NULL; INSERT INTO child VALUES (NULL)")
        pg.sql("ALTER TABLE t ADD NOT NULL id NOT VALID")
    assert pg.to_parquet("--table=t").to_pydict() == {"id": [None]}


@pytest.mark.parametrize("grant", ["SELECT", "SELECT (id, hash)"])
def test_rights_on_the_parent_are_enough(pg, grant):
    address = pg.add_role()
    pg.sql(f"{PARTITIONED} GRANT {grant} ON t TO {pg.name}")
    assert_all_rows(pg.to_csv("--table=t", address=address))
    assert "permission denied for table rest" in pg.refuse("--table=rest", address=address)


def test_row_security_never_hides_rows_in_silence(pg):
    address = pg.add_role()
    pg.sql(f"""
        {PARTITIONED} GRANT SELECT ON ALL TABLES IN SCHEMA public TO {pg.name};
        ALTER TABLE rest ENABLE ROW LEVEL SECURITY""")
    assert_all_rows(pg.to_csv("--table=t", address=address))

    pg.sql("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (id = 7)")
    message = pg.refuse("--table=t", address=address)
    assert "row-level security" in message
    assert "--query" in message
    assert pg.to_csv("--query=SELECT id FROM t", address=address) == {"id": ["7"]}


def test_awkward_column_names(pg):
    names = [
        "order",
        "net, gross",
        'a"b]c',
        "größe",
        "x.y",
        "Qty",
        "%s",
        "low",
        "sample",
        "scanned",
        "a b",
        "a_b",
    ]
    columns = ", ".join(f"""'{{{i}}}'::int[] AS "{n.replace('"', '""')}\"""" for i, n in enumerate(names))
    pg.sql(f"CREATE TABLE page AS SELECT {columns}")
    expected = {name: [f"{{{i}}}"] for i, name in enumerate(names)}
    assert pg.to_parquet("--table=page").to_pydict() == expected
    assert pg.to_csv("--query=TABLE page") == expected


def test_the_most_columns_that_a_table_can_have(pg):
    pg.sql(f"CREATE TABLE t AS SELECT {', '.join(f'{n}::text AS c{n}' for n in range(1600))}")
    assert pg.to_parquet("--table=t").to_pylist() == [{f"c{n}": str(n) for n in range(1600)}]


def test_table_names_as_users_type_them(pg):
    names = ["orders", '"Orders"', "sales.items", '"My Shop"."Line Items"', '"x.y"', '"a""b; --"']
    pg.sql('CREATE SCHEMA sales; CREATE SCHEMA "My Shop"')
    for number, name in enumerate(names):
        pg.sql(f"CREATE TABLE {name} AS SELECT {number} AS n")
    loose = {"ORDERS": 0, "Orders": 1, "public.Orders": 1, "Sales.ITEMS": 2, "My Shop.Line Items": 3}
    for typed, number in (
        {name: n for n, name in enumerate(names)} | loose | {"x.y": 4, 'a"b; --': 5}
    ).items():
        assert pg.to_csv(f"--table={typed}") == {"n": [str(number)]}, typed

    listing = pg.penstock.run("show", pg.address).stdout.decode()
    assert all(name in listing for name in names)
    assert "did you mean sales.items?" in pg.refuse("--table=items")
    assert 'did you mean "Orders", orders?' in pg.refuse("--table=ordres")
    assert "penstock show" in pg.refuse("--table=a.b.c.d e")


def test_a_query_keeps_its_meaning(pg):
    pg.sql(f"CREATE TABLE t AS {ROWS}")
    query = "SELECT id, ARRAY[id] AS a, ';' AS s FROM t ORDER BY hash DESC LIMIT 10"
    table = pg.to_parquet(f"--query=/* top */ {query}; -- ten; no more", "--jobs=4")
    assert [*zip(*table.to_pydict().values(), strict=True)] == [
        (n, f"{{{n}}}", s) for n, _, s in pg.sql(query)
    ]

    twins = pg.to_parquet("--query=SELECT 1 AS id, '{2}'::int[] AS id")
    assert twins.to_pydict() == {"id": [1], "id_2": ["{2}"]}

    day = "--query=WITH x (at) AS (VALUES (timestamptz '2025-06-01 20:00+00')) SELECT at::date FROM x"
    assert pg.to_csv(day, env={"PGTZ": "Asia/Tokyo"}) == {"at": ["2025-06-02"]}


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT nextval('s')", "read-only transaction"),
        ("DELETE FROM t RETURNING *", "syntax error"),
        ("SELECT 1; DELETE FROM t", "one statement"),
        ("SELECT FROM t", "no columns"),
        ("SELECT idd FROM t", 'Perhaps you meant to reference the column "t.id"'),
        ("SELECT 1 / (50000 - n) FROM generate_series(1, 60000) n", "division by zero (SQLSTATE 22012)"),
    ],
)
def test_bad_queries_are_refused(pg, query, cause):
    pg.sql("CREATE TABLE t AS SELECT 1 AS id; CREATE SEQUENCE s")
    assert cause in pg.refuse(f"--query={query}")
    assert pg.sql("SELECT id, is_called FROM t, s") == [(1, False)]


LONG_ROWS = "SELECT n AS id, 100 AS balance, repeat('x', 400) AS filler FROM generate_series(1, 100000) n"
STALLED = ("--table=t", "--jobs=2", "--memory=64M")


def test_the_copy_is_one_moment_however_long_it_takes(pg):
    pg.sql(f"CREATE TABLE t AS {LONG_ROWS}")
    timeouts = ["statement_timeout", "idle_in_transaction_session_timeout"]
    timeouts += ["transaction_timeout"] * (pg.version >= 17)
    address = pg.address + "?options=" + "%20".join(f"-c{name}%3D500" for name in timeouts)
    process = pg.start_stalled(*STALLED, address=address)
    pg.sql("""
        UPDATE t SET balance = 0 WHERE id % 9 = 0; DELETE FROM t WHERE id > 90000;
        INSERT INTO t VALUES (0, 1, ''); SELECT pg_sleep(0.6)""")
    pg.sql("VACUUM t")
    assert pg.backends()
    columns = finish_stalled(process)
    assert columns["id"] == [str(n) for n in range(1, 100_001)]
    assert set(columns["balance"]) == {"100"}


def test_truncate_waits_for_the_copy(pg):
    pg.sql(f"""
        CREATE TABLE t (id int, balance int, filler text) PARTITION BY RANGE (id);
        CREATE TABLE early PARTITION OF t FOR VALUES FROM (0) TO (99000);
        CREATE TABLE late PARTITION OF t DEFAULT; INSERT INTO t {LONG_ROWS}""")
    process = pg.start_stalled(*STALLED)
    with contextlib.closing(pg.connect()) as rival:
        rival.pgconn.send_query(b"TRUNCATE late")
        wait_until(lambda: pg.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        assert len(finish_stalled(process)["id"]) == 100_000


def test_readers_do_not_queue_behind_a_truncate_that_waits_for_them(pg):
    pg.sql(f"CREATE TABLE t AS {ROWS}")
    with contextlib.closing(pg.connect()) as rival:
        with pg.connect(autocommit=False) as gate:
            gate.execute("LOCK t")
            process = pg.penstock.start(
                "copy", pg.address, "-", "--target-format=csv", "--table=t", "--jobs=2"
            )
            wait_until(lambda: pg.backends("wait_event_type = 'Lock'"))
            rival.pgconn.send_query(b"TRUNCATE t")
            wait_until(lambda: len(pg.sql("SELECT 1 FROM pg_locks WHERE NOT granted")) == 2)
        assert_all_rows(finish_stalled(process))


@pytest.mark.parametrize("source", ["--table=t", "--table=v", "--table=m", "--query=TABLE t"])
def test_a_reload_that_commits_while_the_copy_waits_is_seen_whole(pg, source):
    pg.sql(
        "CREATE TABLE t AS SELECT 1 AS id; CREATE VIEW v AS TABLE t; CREATE MATERIALIZED VIEW m AS TABLE t"
    )
    with pg.connect(autocommit=False) as rival:
        rival.execute("TRUNCATE t; INSERT INTO t VALUES (2); REFRESH MATERIALIZED VIEW m")
        process = pg.penstock.start("copy", pg.address, "-", "--target-format=csv", source)
        wait_until(lambda: pg.backends("wait_event_type = 'Lock'"))
    assert finish_stalled(process) == {"id": ["2"]}


def test_rows_of_every_length_cross_the_buffers_end(pg):
    pg.sql("""
        CREATE TABLE t AS SELECT n, repeat('a', n * n * 7919 % 90001) AS a, repeat('é', n % 3 * 20000) AS b,
        repeat('c', (ARRAY[1, 8001, 40000000])[n])::bytea AS c FROM generate_series(1, 400) n""")
    rows = pg.to_parquet("--table=t").to_pylist()
    assert [row["n"] for row in rows] == list(range(1, 401))
    for n, a, b, c in map(dict.values, rows):
        assert (a, b) == ("a" * (n * n * 7919 % 90001), "é" * (n % 3 * 20000))
        assert c == (b"c" * [1, 8001, 40_000_000][n - 1] if n <= 3 else None)


@pytest.mark.unsanitized
def test_large_values_after_small_ones_stay_within_the_budget(pg):
    pg.sql("""
        CREATE TABLE t AS SELECT n, 'tiny' AS body FROM generate_series(1, 100000) n;
        CREATE TABLE one AS SELECT repeat('0123456789', 400000) AS body;
        INSERT INTO t SELECT n, body FROM one, generate_series(1, 200) n""")
    assert pg.measure_peak_mebibytes("t.parquet", "--table=t", "--jobs=2") < 256
    batches = pq.ParquetFile(pg.penstock.folder / "t.parquet").iter_batches(20)
    assert sum(pc.sum(pc.binary_length(batch["body"])).as_py() for batch in batches) == 800_400_000
