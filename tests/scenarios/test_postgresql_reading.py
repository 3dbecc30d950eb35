"""Choosing rows and columns, bad values, lost readers, a pooler and a replica."""

import json

from support.database_fixtures import Database, finish_stalled, read_csv_text, wait_until
from support.pgbouncer import PgBouncer
from support.postgres import Postgres

MANY = "CREATE TABLE t AS SELECT n, repeat('x', 400) AS filler FROM generate_series(1, {}) n"


def numbers(*bounds):
    return [str(n) for n in range(*bounds)]


def count_readers(pg, *arguments):
    return pg.penstock.copy(pg.address, "t.csv", "--table=t", "--dry-run", *arguments)["readers"]


def test_a_condition_is_read_in_ranges_unless_an_index_serves_it(pg):
    pg.sql(f"{MANY.format(30_000)}; CREATE INDEX ON t (n); ANALYZE t")
    wide, narrow = "--where=t.n % 2 = 0 OR n = 1 -- most", "--where=n IN (SELECT 7)"
    assert pg.to_csv("--table=t", wide, "--columns=N") == {"n": ["1", *numbers(2, 30_001, 2)]}
    assert pg.to_csv("--table=t", narrow)["n"] == ["7"]
    assert count_readers(pg, "--jobs=2", wide) == (2 if pg.version >= 14 else 1)
    assert count_readers(pg, "--jobs=2", narrow) == 1
    assert "--where" in pg.refuse("--table=t", "--where=true) OR (true")
    query = "--query=SELECT 1 AS a, 2 AS a, n FROM t;"
    assert pg.to_csv(query, "--where=n < 3", "--columns=n") == {"n": ["1", "2"]}


def test_a_condition_keeps_the_sessions_zone(pg):
    pg.sql(f"""ALTER DATABASE {pg.name} SET TimeZone = 'Asia/Tokyo';
        CREATE TABLE t AS SELECT 1 AS n, timestamptz '2025-01-01 20:00Z' AS at""")
    assert pg.to_csv("--table=t", "--where=at::date = '2025-01-02'")["n"] == ["1"]


def test_rights_on_the_chosen_columns_are_enough(pg):
    address = pg.add_role()
    pg.sql(f"{MANY.format(2)}; GRANT SELECT (n) ON t TO {pg.name}")
    assert pg.to_csv("--table=t", "--columns=n", address=address) == {"n": ["1", "2"]}


def test_bad_values_can_be_set_aside(penstock, postgres, tmp_path):
    pg = Database(penstock, postgres, "ENCODING SQL_ASCII")
    pg.sql("""CREATE TABLE t AS SELECT n, (CASE n % 50 WHEN 1 THEN 'NaN' ELSE '1' END)::numeric(5,2) AS d,
        CASE n % 50 WHEN 2 THEN E'\\xff' ELSE 'a' END AS s FROM generate_series(1, 200) n""")
    kept = pg.to_parquet("--table=t", "--rejects=bad.csv")
    assert kept["n"].to_pylist() == [n for n in range(1, 201) if n % 50 not in (1, 2)]
    assert (tmp_path / "bad.csv").read_bytes().count(b",NaN,a,") == 4


def test_eight_readers_unless_more_are_allowed(pg):
    pg.sql(MANY.format(60_000))
    counts = [count_readers(pg, "--jobs=10", *limit) for limit in ([], ["--max-connections=10"])]
    assert counts == ([8, 10] if pg.version >= 14 else [1, 1])


def test_the_snapshot_outlives_the_connection_that_took_it(pg):
    if pg.version < 14:
        pg.sql(f"{MANY.format(0)}; CREATE TABLE child () INHERITS (t)")
    else:
        pg.sql(MANY.format(0))
    pg.sql("INSERT INTO t SELECT n, repeat('x', 400) FROM generate_series(1, 150000) n")
    process = pg.start_stalled("--table=t", "--jobs=2")
    first = pg.sql(
        "SELECT pid FROM pg_stat_activity WHERE pid = ANY (%s) ORDER BY backend_start", [pg.backends()]
    )[0]
    pg.sql("DELETE FROM t WHERE n % 1000 = 0")
    pg.sql("SELECT pg_terminate_backend(%s)", first)
    assert finish_stalled(process)["n"] == numbers(1, 150_001)


def test_through_a_pooler_nothing_is_left_in_its_sessions(pg):
    pg.sql(f"{MANY.format(20_000)}; ALTER DATABASE {pg.name} SET TimeZone = 'Asia/Tokyo'")
    with PgBouncer(pg.server, default_pool_size=3, server_round_robin=1) as pooler:
        address = pg.address.replace(str(pg.server.port), str(pooler.port))
        for mode in ("create", "upsert"):
            pg.penstock.copy(
                address, address, "--table=t", "--into=u", "--jobs=2", f"--mode={mode}", "--key=n"
            )
        query = "--query=SELECT current_setting('TimeZone') AS zone"
        assert [pg.to_csv(query, address=address)["zone"] for _ in range(3)] == [["Asia/Tokyo"]] * 3
    assert pg.sql("SELECT count(*) FROM t NATURAL JOIN u") == [(20_000,)]


def test_a_streaming_replica(penstock, tmp_path):
    with Postgres() as primary:
        pg = Database(penstock, primary)
        pg.sql(MANY.format(20_000))
        with Postgres(primary, max_standby_streaming_delay=0) as replica:
            address = replica.uri(pg.name)
            report = penstock.copy(address, pg.address, "--table=t", "--into=u", "--jobs=2")
            assert report["readers"] == (2 if pg.version >= 14 else 1)
            assert pg.sql("SELECT count(*) FROM t NATURAL JOIN u") == [(20_000,)]
            assert "read-only replica" in penstock.refuse(pg.address, address, "--table=t", "--into=v")

            # Replaying the TRUNCATE cancels the copy, which then starts again.
            query = "--query=SELECT n, pg_sleep(CASE n WHEN 2 THEN 60 ELSE 0 END)::text FROM t"
            with penstock.start("copy", address, "t.csv", query, "--json") as process:
                wait_until(lambda: replica.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
                pg.sql("SET synchronous_commit = on; TRUNCATE t; INSERT INTO t VALUES (7)")
                output, errors = process.communicate(timeout=30)
            assert json.loads(output)["status"] == "Succeeded", errors
            assert b"conflict with recovery" in errors
            assert read_csv_text((tmp_path / "t.csv").read_bytes())["n"] == ["7"]
