"""Signing in to PostgreSQL, and servers that refuse, stall or vanish. Every address leads to loopback."""

import select
import signal
import socket
import subprocess
import threading
import time

import pytest

from support.database_fixtures import Database, read_csv_text, wait_until
from support.pgbouncer import PgBouncer
from support.postgres import Postgres, find_free_port

ONE = "--query=SELECT 1 AS n"
MANY = "CREATE TABLE t AS SELECT n, repeat('x', 400) AS filler FROM generate_series(1, {}) n"


def assert_numbers(columns, n_rows):
    assert columns["n"] == [str(n) for n in range(1, n_rows + 1)]


def test_libpqs_ways_to_name_a_server_and_a_password(pg, tmp_path):
    pg.add_role()
    name, port = pg.name, pg.server.port
    bare = pg.server.uri(name, name)
    variables = {"PGHOST": "127.0.0.1", "PGPORT": str(port), "PGUSER": name, "PGPASSWORD": "sesame"}
    assert_numbers(pg.to_csv(ONE, address="postgresql://", env=variables), 1)
    assert "wants a password" in pg.refuse(ONE, address=bare)

    (tmp_path / ".pgpass").touch(0o600)
    (tmp_path / ".pgpass").write_text(f"127.0.0.1:{port}:*:{name}:sesame\n")
    assert_numbers(pg.to_csv(ONE, address=bare), 1)
    (tmp_path / ".pg_service.conf").write_text(f"[shop]\nhost=127.0.0.1\nport={port}\nuser={name}\n")
    assert_numbers(pg.to_csv(ONE, address="postgres://?service=shop"), 1)


def test_a_unix_socket(pg):
    pg.sql(MANY.format(20_000))
    assert_numbers(pg.to_csv("--table=t", address=pg.socket_address()), 20_000)


def test_no_message_shows_the_password(pg):
    wrong = pg.add_role().replace("sesame", "hunter2")
    cases = {
        wrong: (1, "password authentication failed"),
        wrong.replace(str(pg.server.port), str(find_free_port())): (1, "Connection refused"),
        wrong.replace("hunter2", "hunter2%"): (2, "malformed"),
        wrong + "?sslmod=require": (2, "invalid URI query parameter"),
    }
    for address, (status, cause) in cases.items():
        done = pg.penstock.run("copy", address, "t.csv", ONE, "--json", status=status)
        assert cause in done.stderr
        assert "hunter2" not in done.stderr + done.stdout.decode()


def as_remote(database, host="db.invalid"):
    """The name makes the server remote, while hostaddr keeps the traffic on loopback."""
    return database.address.replace("127.0.0.1", host) + "?hostaddr=127.0.0.1"


def test_a_remote_server_without_tls_is_refused_unless_the_user_allows_it(pg):
    assert "sslmode=disable" in pg.refuse(ONE, address=as_remote(pg))
    assert_numbers(pg.to_csv(ONE, address=as_remote(pg) + "&sslmode=prefer"), 1)
    assert_numbers(pg.to_csv(ONE, address=as_remote(pg), env={"PGSSLMODE": "disable"}), 1)


def test_a_remote_servers_certificate_is_verified(penstock):
    with Postgres() as server:
        certificate = server.data / "server.crt"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=db.invalid"
        files = ["-keyout", server.data / "server.key", "-out", certificate]
        subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True, **server.owner)
        server.sql("ALTER SYSTEM SET ssl = on")
        server.sql("SELECT pg_reload_conf()")
        wait_until(lambda: server.sql("SHOW ssl") == [("on",)])
        pg = Database(penstock, server)
        pg.sql(MANY.format(20_000))

        message = pg.refuse(ONE, address=as_remote(pg))
        assert "certificate verify failed" in message
        assert "sslrootcert=FILE" in message
        trusted = f"&sslrootcert={certificate}"
        assert "does not match" in pg.refuse(ONE, address=as_remote(pg, "other.invalid") + trusted)
        assert_numbers(pg.to_csv("--table=t", address=as_remote(pg) + trusted), 20_000)
        assert_numbers(pg.to_csv(ONE, address=as_remote(pg), env={"SSL_CERT_FILE": str(certificate)}), 1)
        assert_numbers(pg.to_csv(ONE, address=as_remote(pg) + "&sslmode=require"), 1)


@pytest.mark.parametrize("limit", [1, 2])
def test_a_connection_limit_only_slows_the_copy(pg, limit):
    address = pg.add_role(f"CONNECTION LIMIT {limit}")
    pg.sql(f"{MANY.format(20_000)}; GRANT SELECT ON t TO {pg.name}")
    done = pg.penstock.run("copy", address, "-", "--target-format=csv", "--table=t", "--jobs=4")
    assert_numbers(read_csv_text(done.stdout), 20_000)
    assert (f"{limit} of 4 connections" in done.stderr) == (pg.version >= 14)


def test_a_pooler_with_too_few_connections(pg):
    pg.sql(MANY.format(20_000))
    with PgBouncer(pg.server, default_pool_size=2) as pooler:
        address = pg.address.replace(str(pg.server.port), str(pooler.port))
        assert_numbers(pg.to_csv("--table=t", "--jobs=3", address=address), 20_000)
        left = pg.to_csv("--query=SELECT current_setting('enable_seqscan') AS s", address=address)
        assert left == {"s": ["on"]}


def test_a_terminated_backend_fails_the_copy(pg):
    pg.sql(MANY.format(100_000))
    with pg.start_stalled("--table=t", "--jobs=2", "--memory=64M") as process:
        for backend in pg.backends():
            pg.sql("SELECT pg_terminate_backend(%s)", [backend])
        _, errors = process.communicate(timeout=30)
    assert process.returncode == 1
    assert b"connection to PostgreSQL was lost" in errors


def test_a_backend_that_dies_at_the_last_row_publishes_nothing(pg):
    query = """--query=SELECT n,
        CASE n WHEN 50000 THEN pg_terminate_backend(pg_backend_pid())::text || pg_sleep(9) END
        FROM generate_series(1, 50000) n"""
    assert "connection to PostgreSQL was lost" in pg.refuse(query)


def test_a_connection_cut_in_the_middle_of_a_row(pg):
    def relay(listener):
        n_left = 1_000_003
        with (
            listener.accept()[0] as client,
            socket.create_connection(("127.0.0.1", pg.server.port)) as server,
        ):
            listener.close()  # or each new attempt would wait for its timeout
            while n_left > 0:
                if select.select([client, server], [], [])[0][0] is client:
                    server.sendall(client.recv(65536))
                else:
                    client.sendall(data := server.recv(min(n_left, 65536)))
                    n_left -= len(data)

    pg.sql(MANY.format(20_000))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=[listener], daemon=True).start()
        address = pg.address.replace(str(pg.server.port), str(listener.getsockname()[1]))
        message = pg.refuse("--table=t", "--jobs=1", address=address, env={"PENSTOCK_RETRY_SECONDS": "0"})
        assert "connection to PostgreSQL was lost" in message


def interrupt(process):
    started = time.monotonic()
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=20)
    assert process.returncode != 0
    assert time.monotonic() - started < 3


@pytest.mark.parametrize(
    ("source", "wait"), [("--query=SELECT pg_sleep(60)", "Timeout"), ("--table=t", "Lock")]
)
def test_ctrl_c_also_stops_the_server(pg, tmp_path, source, wait):
    pg.sql(MANY.format(1))
    with pg.connect(autocommit=False) as rival:
        rival.execute("LOCK t")
        process = pg.penstock.start("copy", pg.address, "t.parquet", source)
        wait_until(lambda: pg.backends(f"wait_event_type = '{wait}'"))
        interrupt(process)
        wait_until(lambda: not pg.backends(), timeout_seconds=5)
    assert not list(tmp_path.iterdir())


def test_a_server_that_never_answers(penstock):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/shop"
        process = penstock.start("copy", address, "t.csv", ONE)
        with silent.accept()[0]:
            interrupt(process)
        assert "timeout expired" in penstock.refuse(address + "?connect_timeout=2", "t.csv", ONE)


def test_show_does_not_wait_for_the_rest(pg):
    endless = "--query=SELECT generate_series(1, 1e15::bigint) * 1111 AS n"
    assert b"3333" in pg.penstock.run("show", pg.address, endless, "--rows=3", timeout=20).stdout
    wait_until(lambda: not pg.backends(), timeout_seconds=5)
