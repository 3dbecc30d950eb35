"""Addresses, secrets, cancellation and lost connections, on real drivers."""

import fcntl
import os
import pty
import signal
import termios
import time

import pytest

from support.database_fixtures import Copier, wait_until
from support.databases import ODBC_KINDS
from support.relay import Relay

SERVERS = ODBC_KINDS[:2]
SECRET = "se;s}a%41me+ö"


def add_user(database):
    """Returns an address without the password."""
    name = database.name
    if database.engine == "postgresql":
        database.execute(f"CREATE ROLE {name} LOGIN SUPERUSER PASSWORD '{SECRET}'")
    else:
        database.execute(f"GRANT ALL ON {name}.* TO {name}@'127.0.0.1' IDENTIFIED BY '{SECRET}'")
    return database.address_with(user=name)


def running(database, word):
    listing = {
        "postgresql": "SELECT query FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
        "mysql": "SELECT info FROM information_schema.processlist WHERE state = 'User sleep'",
    }
    return [text for (text,) in database.fetch(listing[database.engine]) if word in text]


@pytest.mark.parametrize("database", SERVERS, indirect=True)
def test_passwords(penstock, database):
    database.execute("CREATE TABLE t AS SELECT 1 AS id")
    address = add_user(database)
    braced = SECRET.replace("}", "}}")
    copier = Copier(penstock, f"{address};PWD={{{braced}}}")
    assert copier.to_csv("--table=t") == {"id": ["1"]}

    message = copier.refuse("--table=t", address=f"{address};PWD=wrong-sesame;AccessToken=open-barley")
    assert "Cannot connect" in message
    assert database.name in message
    assert "sesame" not in message
    assert "barley" not in message

    terminal, device = pty.openpty()
    with penstock.start(
        *("copy", address, "asked.csv", "--table=t"),
        preexec_fn=lambda: fcntl.ioctl(device, termios.TIOCSCTTY, 0),
    ) as process:
        for answer in ("wrong", SECRET):
            shown = b""
            while not shown.endswith(b": "):
                shown += os.read(terminal, 100)
            os.write(terminal, f"{answer}\n".encode())
        assert process.wait(30) == 0, process.stderr.read()
    os.close(terminal)
    os.close(device)
    assert (penstock.folder / "asked.csv").read_text() == "id\n1\n"


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("odbc:", 2, "odbc:DSN=NAME"),
        ("odbc:Driver=SQLite3;PWD=open;sesame", 2, "braces"),
        ("odbc:Driver=SQLite3;PWD={sesame", 2, "braces"),
        ("odbc:PWD=sesame", 2, "odbc:DSN=NAME"),
        ("odbc:Driver=SQLite3;Token=" + "sesame" * 400, 2, "too long"),
        ("odbc:DSN=nowhere;PWD=sesame", 1, "Data source name not found"),
        ("odbc:Driver=nothing;PWD=sesame", 1, "nothing"),
        ("odbc:Driver=SQLite3;Database=mistyped.db;PWD=sesame", 1, "mistyped.db"),
        ("odbc:Driver=PostgreSQL ANSI;Server=127.0.0.1;Port=1;Database=d;pqopt={password=a sesame}", 1, ""),
    ],
    ids=lambda value: str(value)[:48],
)
def test_bad_addresses_show_no_secret(penstock, address, status, cause):
    message = penstock.refuse(address, "out.csv", "--table=t", status=status)
    assert cause in message
    assert "sesame" not in message
    assert not list(penstock.folder.glob("*.db"))


@pytest.mark.parametrize("database", ["odbc-postgresql"], indirect=True)
@pytest.mark.parametrize("driver", ["PostgreSQL ANSI", "PostgreSQL Unicode"])
def test_a_dsn_keeps_its_statements_but_not_its_lossy_settings(penstock, database, driver):
    database.execute("CREATE SCHEMA s", "CREATE TABLE s.t AS SELECT E'größe\\n🚰'::text AS größe, true AS b")
    with open(penstock.environment["ODBCINI"], "w") as file:
        file.write(
            f"[shop]\nDriver={driver}\nServername=127.0.0.1\nPort={database.server.port}\n"
            f"Database={database.name}\nUsername=postgres\nConnSettings=SET search_path TO s\n"
            "LFConversion=1\nTrueIsMinus1=1\nUseDeclareFetch=1\nFetch=1\n"
        )
    for address in ("odbc:shop", "odbc:DSN=shop;LFConversion=1"):
        found = Copier(penstock, address).to_parquet(
            "--table=t", env={"LC_ALL": "C", "PGCLIENTENCODING": "LATIN1"}
        )
        assert found.to_pylist() == [{"größe": "größe\n🚰", "b": True}]


@pytest.mark.parametrize("database", ODBC_KINDS, indirect=True)
def test_ctrl_c_stops_the_statement(penstock, database):
    query = {
        "postgresql": "SELECT i, pg_sleep(i / 1000 * 600)::text AS s FROM generate_series(1, 1000) i",
        "mysql": "SELECT SLEEP(600) AS s",
        "sqlite": "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n",
    }[database.engine]
    with penstock.start("copy", database.address, "out.csv", "--query", query) as process:
        assert b"one reader" in process.stderr.readline()
        if database.engine == "sqlite":
            time.sleep(0.2)
        else:
            wait_until(lambda: running(database, "_penstock_rows"))
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 1
        assert b"nothing was published" in process.stderr.read()
    assert not list(penstock.folder.glob("*out.csv*"))
    if database.engine != "sqlite":
        wait_until(lambda: not running(database, "_penstock_rows"))


@pytest.mark.parametrize("database", SERVERS, indirect=True)
def test_a_connection_lost_between_pages_is_not_the_end_of_the_rows(penstock, database):
    numbers = "generate_series(1, 2000) seq" if database.engine == "postgresql" else "seq_1_to_2000"
    database.execute("CREATE TABLE t (id int PRIMARY KEY)", f"INSERT INTO t SELECT seq FROM {numbers}")
    cuts = []

    def cut_once(link, data):
        if not cuts and (b"FETCH 512" in data or b"LIMIT 512" in data):
            cuts.append(link)
            link.cut_at_reply()

    with Relay(database.server.port) as relay:
        relay.watch = cut_once
        found = Copier(penstock, database.address_with(port=relay.port)).to_parquet("--table=t")
    assert cuts
    assert found["id"].to_pylist() == list(range(1, 2001))
