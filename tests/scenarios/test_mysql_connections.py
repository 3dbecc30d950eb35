"""Signing in to MariaDB and MySQL, and servers that refuse or stall. Every address leads to loopback."""

import signal
import socket
import subprocess

import pytest

from support.contract import assert_mentions
from support.database_fixtures import Copier, finish_stalled, wait_until
from support.mariadb import MariaDB
from support.mysql_fixtures import on_both
from support.postgres import find_free_port
from support.relay import Relay

ONE = "--query=SELECT 1 AS n"
CIPHER = "--query=SHOW STATUS LIKE 'ssl_cipher'"
# The resolver reads this as 127.0.0.1, while Penstock takes it for the name of some other machine.
REMOTE = "127.1"


@on_both
def test_the_ways_to_name_a_server_and_a_password(my, tmp_path):
    bare = my.add_user().replace(":sesame", "")
    assert "Access denied" in my.refuse(ONE, address=bare)
    assert my.to_csv(ONE, address=bare.replace("mysql:", "mariadb:"), env={"MYSQL_PWD": "sesame"}) == {
        "n": ["1"]
    }
    assert my.to_csv(ONE, address=f"mysql://root@/?socket={my.server.socket}") == {"n": ["1"]}

    my.sql(f"ALTER USER {my.user} IDENTIFIED BY 'a #b@/c'")
    assert my.to_csv(ONE, address=bare.replace("@", ":a%20%23b%40%2Fc@")) == {"n": ["1"]}
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.cnf").write_text(
        '[client]\npassword = "a #b@/c"  # quoted\n[mysqldump]\npassword=no\n'
    )
    (tmp_path / ".my.cnf").write_text(
        f"[client]\nhost=127.0.0.1\nport={my.server.port}\nuser={my.user}\ndefault_character_set=latin1\n"
        f"!includedir {tmp_path}/more\n"
    )
    assert my.to_csv("--query=SELECT '🚰' AS n", address="mysql://", env={"MYSQL_PWD": "no"}) == {"n": ["🚰"]}


def test_no_message_shows_the_password(my):
    wrong = my.add_user().replace("sesame", "hunter2")
    cases = {
        wrong: (1, "Access denied"),
        wrong.replace(str(my.server.port), str(find_free_port())): (1, "Cannot connect"),
        wrong.replace("hunter2", "hunter2%"): (2, "malformed"),
        wrong.replace("hunter2", "1/hunter2"): (2, "malformed"),
        wrong.replace("hunter2", "a@hunter2"): (2, "malformed"),
        wrong + "?hunter2=1": (2, "unknown parameter"),
        wrong + "?ssl-mode=hunter2": (2, "verify_identity"),
    }
    for address, (status, cause) in cases.items():
        done = my.penstock.run("copy", address, "t.csv", ONE, "--json", status=status)
        assert cause in done.stderr
        assert "hunter2" not in done.stderr + done.stdout.decode()


def test_a_remote_server_without_tls_is_refused_unless_the_user_allows_it(my):
    remote = my.address.replace("127.0.0.1", REMOTE)
    assert "ssl-mode" in my.refuse(ONE, address=remote)
    assert "no TLS" in my.refuse(ONE, address=remote + "?ssl-mode=required")
    assert my.to_csv(ONE, address=remote + "?ssl-mode=disabled") == {"n": ["1"]}


def test_a_remote_servers_certificate_is_verified(penstock, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={REMOTE}"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    with MariaDB(ssl_key=key, ssl_cert=certificate) as server:
        copier = Copier(penstock, server.uri().replace("127.0.0.1", REMOTE))
        trusted = f"?ssl-ca={certificate}"
        assert_mentions(copier.refuse(ONE), "self-signed", "ssl-ca=FILE")
        assert copier.to_csv(CIPHER, address=copier.address + trusted)["Value"] != [""]
        other_name = copier.address.replace(REMOTE, "127.0.1") + trusted
        assert "TLS/SSL error" in copier.refuse(ONE, address=other_name)
        assert copier.to_csv(CIPHER, address=other_name + "&ssl-mode=verify_ca")["Value"] != [""]


def interrupt(process):
    with process:
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.communicate(timeout=10)[1].decode()


def test_connecting_can_be_interrupted(penstock):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        process = penstock.start("copy", f"mysql://me@127.0.0.1:{silent.getsockname()[1]}/db", "t.csv", ONE)
        with silent.accept()[0]:
            interrupt(process)


@on_both
def test_an_interrupted_query_stops_on_the_server(my):
    process = my.penstock.start("copy", my.address, "t.csv", "--query=SELECT BENCHMARK(1e11, SHA2('x', 512))")
    wait_until(lambda: my.sessions("info LIKE 'SELECT BENCH%' AND command = 'Execute'"))
    interrupt(process)
    wait_until(lambda: not my.sessions(), 5)


def test_a_load_that_waits_for_a_lock_can_be_interrupted(my):
    my.sql("CREATE TABLE t (id int PRIMARY KEY)")
    with my.database.connect(autocommit=False) as rival:
        rival.cursor().execute("INSERT INTO t VALUES (2)")
        process = my.penstock.start(
            "copy", my.write_csv("id\n1\n2\n"), my.address, "--into=t", "--mode=append"
        )
        wait_until(lambda: my.sessions("info LIKE 'LOAD%' AND time_ms > 100"))
        interrupt(process)
        wait_until(lambda: len(my.sessions()) == 1, 5)
    assert my.database.rows("t") == []


@pytest.mark.unsanitized
def test_the_servers_timeouts_do_not_count_a_slow_target(my):
    my.fill(4000, 15000)
    settings = ["net_write_timeout", "wait_timeout", "max_statement_time", "idle_transaction_timeout"]
    my.sql("SET " + ", ".join(f"GLOBAL {name} = 1" for name in settings))
    try:
        process = my.start_stalled("--table=t", "--jobs=2", "--memory=64MiB")
    finally:
        my.sql("SET " + ", ".join(f"GLOBAL {name} = DEFAULT" for name in settings))
    wait_until(lambda: my.sessions("time_ms > 1500"))
    assert finish_stalled(process)["id"] == [str(n) for n in range(1, 4001)]


@pytest.mark.parametrize("statement", [b"SET NAMES", b"LOAD DATA"])
def test_a_server_that_asks_for_a_file_does_not_get_it(my, tmp_path, statement):
    """The relay stands in for that server."""
    private = tmp_path / "private.txt"
    private.write_text("not for the server")
    answers = []

    def ask_for_file(link, data):
        if statement in data and not answers:
            request = b"\xfb" + bytes(private)
            link.request.sendall(len(request).to_bytes(3, "little") + b"\1" + request)
            answers.append(link.request.recv(1 << 16))
            link.cut()

    with Relay(my.server.port) as relay:
        relay.watch = ask_for_file
        address = my.database.address_with(port=relay.port)
        with my.penstock.start("copy", my.write_csv("id\n1\n"), address, "--into=t") as process:
            process.communicate(timeout=60)
    assert answers == [b"\0\0\0\2"]
