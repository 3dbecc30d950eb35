"""Lost connections, and the limits on rates and connections. A relay stands in for the network."""

import contextlib
import select
import signal
import threading
import time

import pyarrow.parquet as pq
import pytest

from support.relay import Relay

N_ROWS = 40_000
ROWS = [(number, f"{number:07}" * 20) for number in range(1, N_ROWS + 1)]
CSV = "id,note\n" + "".join(f"{number},{note}\n" for number, note in ROWS)
CUT_BYTES = 700_000
NUMBERS = {"postgresql": "generate_series(1, {}) seq", "mysql": "seq_1_to_{}"}

on_servers = pytest.mark.parametrize("database", ["postgresql", "mariadb"], indirect=True)


def fill(database, n_rows=N_ROWS):
    numbers = NUMBERS[database.engine].format(n_rows)
    database.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, note varchar(200))",
        f"INSERT INTO t SELECT seq, repeat(lpad(concat(seq), 7, '0'), 20) FROM {numbers}",
        "ANALYZE t" if database.engine == "postgresql" else "ANALYZE TABLE t",
    )


@pytest.fixture
def relay(database):
    fill(database)
    with Relay(database.server.port) as running:
        running.address = database.address_with(port=running.port)
        yield running


def once_in_the_middle(relay, action):
    """Returns a lock that is held once it has happened."""
    happened = threading.Lock()

    def watch(link):
        if link.n_replied > CUT_BYTES and happened.acquire(blocking=False):
            action(link)

    relay.watch_reply = watch
    return happened


def read_rows(path):
    return list(zip(*pq.read_table(path).to_pydict().values(), strict=True))


@on_servers
@pytest.mark.parametrize("cuts_all", [False, True])
def test_a_cut_loses_and_repeats_nothing(penstock, relay, cuts_all):
    happened = once_in_the_middle(relay, lambda link: relay.cut_all() if cuts_all else link.cut())
    report = penstock.copy(relay.address, "t.parquet", "--table=t", "--jobs=2")
    assert happened.locked()
    assert report["rowsRead"] == report["rowsCopied"] == N_ROWS
    assert read_rows(penstock.folder / "t.parquet") == ROWS


@on_servers
def test_standard_output_carries_on_after_the_last_row(penstock, relay):
    happened = once_in_the_middle(relay, lambda link: link.cut())
    done = penstock.run("copy", relay.address, "-", "--table=t", "--jobs=2", "--source-quiet")
    assert happened.locked()
    assert "Carrying on with a new connection" in done.stderr
    assert done.stdout.decode() == CSV


@on_servers
def test_a_server_that_is_briefly_down_is_waited_for(penstock, relay, new_database):
    def restart(_):
        relay.is_down = True
        relay.cut_all()
        threading.Timer(1.2, setattr, (relay, "is_down", False)).start()

    target = new_database("sqlite")
    once_in_the_middle(relay, restart)
    report = penstock.copy(relay.address, target.address, "--table=t", "--mode=append", "--watermark=id")
    assert any("Starting again" in notice for notice in report["notices"])
    assert target.rows("t") == ROWS


@on_servers
def test_a_server_that_stays_down_leaves_the_target(penstock, relay):
    def stop(_):
        relay.is_down = True
        relay.cut_all()

    (penstock.folder / "t.csv").write_text("old")
    once_in_the_middle(relay, stop)
    message = penstock.refuse(
        relay.address, "t.csv", "--table=t", "--mode=replace", env={"PENSTOCK_RETRY_SECONDS": "0"}
    )
    assert message.count("gave up after") == 1
    assert [path.read_text() for path in penstock.folder.glob("*t.csv*")] == ["old"]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_copy_that_is_always_cut_gives_up(penstock, relay):
    relay.watch_reply = lambda link: link.n_replied > CUT_BYTES and link.cut()
    message = penstock.refuse(relay.address, "t.csv", "--query=SELECT * FROM t")
    assert "gave up after 4 attempts" in message


def is_session(link):
    """Not a request to cancel, nor one that the client has left before the relay's thread could notice."""
    poller = select.poll()
    with contextlib.suppress(ValueError):
        poller.register(link.request, select.POLLRDHUP)
        return not poller.poll(0) and getattr(link, "n_bytes", 0) > 24
    return False


@pytest.mark.parametrize(
    ("database", "limit", "options"),
    [
        ("postgresql", 1, []),
        ("postgresql", 2, []),
        ("mariadb", 1, []),
        ("mariadb", 3, []),
        ("odbc-postgresql", 1, ["--mode=append", "--watermark=id"]),
        ("odbc-mariadb", 2, ["--source-quiet"]),
    ],
    indirect=["database"],
)
def test_each_end_sees_no_more_connections_than_allowed(
    penstock, relay, database, new_database, limit, options
):
    target = new_database(database.kind)
    with Relay(target.server.port) as other:
        peaks = dict.fromkeys((relay, other), 0)

        def count(link, _=None):
            peaks[link.server] = max(peaks[link.server], sum(map(is_session, list(link.server.links))))

        relay.watch = other.watch = relay.watch_reply = count
        address = target.address_with(port=other.port)
        penstock.copy(relay.address, address, "--table=t", "--jobs=4", f"--max-connections={limit}", *options)
    assert 1 <= peaks[relay] <= limit
    assert 1 <= peaks[other] <= limit
    assert target.rows("t") == ROWS


def time_copy(penstock, *arguments):
    start = time.monotonic()
    penstock.copy(*arguments)
    return time.monotonic() - start


@pytest.mark.parametrize(
    "limit", [f"--max-rows-per-second={2 * N_ROWS}", f"--max-bytes-per-second={2 * len(CSV)}"]
)
def test_a_rate_holds_for_all_readers_together(penstock, limit):
    (penstock.folder / "in.csv").write_text(CSV)
    assert time_copy(penstock, "in.csv", "out.parquet", "--jobs=4", limit) >= 0.49
    assert read_rows(penstock.folder / "out.parquet")[-1] == ROWS[-1]


@pytest.mark.parametrize("database", ["postgresql", "mariadb"], indirect=True)
@pytest.mark.parametrize("limit", ["--max-rows-per-second=16", "--max-bytes-per-second=3000"])
def test_a_low_rate_has_no_first_burst(penstock, database, limit):
    fill(database, 5)
    assert time_copy(penstock, database.address, "out.parquet", "--table=t", limit) >= 0.23
    assert read_rows(penstock.folder / "out.parquet") == ROWS[:5]


def test_bytes_that_are_only_moved_are_limited_too(penstock):
    data = bytes(range(256)) * 12
    (penstock.folder / "in.bin").write_bytes(data)
    assert time_copy(penstock, "in.bin", "out.bin", f"--max-bytes-per-second={len(data) * 3}") >= 0.33
    assert (penstock.folder / "out.bin").read_bytes() == data


def test_a_long_wait_is_cancelled(penstock):
    (penstock.folder / "in.csv").write_text("note\n" + "x" * 10_000)
    with penstock.start("copy", "in.csv", "out.csv.gz", "--max-bytes-per-second=1") as process:
        while not list(penstock.folder.glob(".out*")):
            assert process.poll() is None
            time.sleep(0.01)
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) != 0
    assert not list(penstock.folder.glob("*out*"))
