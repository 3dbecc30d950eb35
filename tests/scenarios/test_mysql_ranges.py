"""Several readers on one MariaDB or MySQL table: each row once, and all from one moment."""

import contextlib
import random
import re
import threading

import pytest

from support.contract import assert_mentions
from support.database_fixtures import read_csv_text
from support.databases import MysqlDatabase
from support.mariadb import MariaDB
from support.mysql_fixtures import My, numbers, on_both
from support.relay import Relay

N_ROWS = 3000
SCATTER = "CRC32(CONCAT(i, '/{seed}'))"
ANY_CASE = (
    f"CONCAT(ELT(1 + {SCATTER} % 9, 'a', 'A', 'ä', 'b ', 'Z', 'ß', '''', '\\\\', '\t'), {SCATTER}, '-', i)"
)

# The columns, what row i has in them, and the index.
KEYS = {
    "extremes": (
        "k bigint",
        "CASE i WHEN 1 THEN -9223372036854775808 WHEN 2 THEN 9223372036854775807 ELSE i END",
    ),
    "unsigned": ("k bigint unsigned", "IF(i % 2, i, 18446744073709551615 - i + 2)"),
    "decimal": ("k decimal(30,10)", f"({SCATTER} * 10000 + i) / 64"),
    "zero-date": ("k date", "IF(i = 1, '0000-00-00', '0007-05-06' + INTERVAL i * 999 DAY)"),
    "timestamp": ("k timestamp(6)", f"'2001-01-01' + INTERVAL {SCATTER} * 10000 + i MICROSECOND"),
    "any-case": ("k varchar(30) COLLATE utf8mb4_unicode_ci", ANY_CASE),
    "latin1": ("k varchar(30) CHARACTER SET latin1 COLLATE latin1_german2_ci", ANY_CASE),
    "binary": ("k binary(16)", "UNHEX(LEFT(SHA2(CONCAT(i, '/{seed}'), 256), 32))"),
    "composite": ("k char(3), l int", "ELT(1 + i % 4, 'a', 'A', 'b', 'c'), i", "PRIMARY KEY (k, l)"),
    "nullable": ("k int", "IF(i % 10 = 0, NULL, i)", "UNIQUE KEY (k)"),
    "descending": ("k int", "i", "PRIMARY KEY (k DESC)"),
}
UUID_KEY = ("k uuid", "INSERT(MD5(CONCAT(i, '/{seed}')), 13, 1, ELT(1 + i % 2, '4', '7'))")


def create(my, columns, values, index="PRIMARY KEY (k)", options=""):
    seed = random.Random(columns).randrange(1000)
    my.sql(
        f"SET sql_mode = ''; CREATE TABLE t ({columns}, i int, filler text, {index}) {options};"
        f"INSERT INTO t SELECT {values.format(seed=seed)}, i, REPEAT('x', 600) FROM {numbers(N_ROWS)};"
        "ANALYZE TABLE t"
    )


def copy(my, *arguments, address=None):
    """Returns the report, the columns, and the condition of each range."""
    sent = []
    with Relay(my.server.port) as relay:
        relay.watch = lambda link, data: sent.append(data)
        address = (address or my.address).replace(f":{my.server.port}", f":{relay.port}")
        report = my.penstock.copy(address, "t.csv", "--jobs=3", "--mode=replace", *arguments)
    ranges = re.findall(rb"`filler` FROM .*? WHERE (\(.*\)) AND (?:TRUE|\(i %)", b"\n".join(sent))
    return (
        report,
        read_csv_text((my.penstock.folder / "t.csv").read_bytes()),
        [text.decode() for text in ranges],
    )


def assert_each_row_once(columns):
    assert sorted(map(int, columns["i"])) == list(range(1, N_ROWS + 1))


def check_split(my, key):
    create(my, *key)
    report, columns, ranges = copy(my, "--table=t")
    assert report["readers"] > 1
    assert_each_row_once(columns)
    assert columns["i"] == [
        str(i) for (i,) in my.sql(f"SELECT i FROM t ORDER BY k{', l' * ('l' in columns)}")
    ]
    sizes = my.sql(f"SELECT {', '.join(f'SUM({condition})' for condition in ranges)} FROM t")[0]
    assert 3 <= len(sizes) <= 16
    assert 0 < min(sizes) <= max(sizes) <= N_ROWS * 0.6


@on_both
@pytest.mark.parametrize("kind", KEYS)
def test_ranges_hold_each_row_once_and_in_order(my, kind):
    check_split(my, KEYS[kind])


def test_ranges_follow_mariadbs_own_order_of_uuids(my):
    check_split(my, UUID_KEY)


@pytest.mark.parametrize(
    "key",
    [
        ("k int", "NULL", "UNIQUE KEY (k)"),
        ("k float", "i / 7"),
        ("k enum('b', 'a')", "1 + i % 2", "KEY (k)"),
        ("k text", "CONCAT(i, 'x')", "PRIMARY KEY (k(5))"),
        ("k int", "i", "CHECK (i > 0)"),
    ],
    ids=["all-null", "float", "enum", "prefix", "none"],
)
def test_a_table_without_a_usable_key_is_read_whole(my, key):
    create(my, *key)
    _, columns, ranges = copy(my, "--table=t")
    assert ranges == []
    assert_each_row_once(columns)


def test_views_and_queries_are_never_split(my):
    create(my, "k int", "i")
    my.sql("CREATE VIEW v AS SELECT * FROM t ORDER BY i DESC LIMIT 2500")
    for choice in ["--table=v", "--query=SELECT * FROM t ORDER BY i DESC LIMIT 2500;"]:
        report, columns, _ = copy(my, choice, "--source-quiet")
        assert report["readers"] == 1
        assert columns["i"] == [str(i) for i in range(N_ROWS, 500, -1)]


def test_a_condition_applies_to_every_range(my):
    create(my, "k int", "i")
    _, columns, ranges = copy(my, "--table=t", "--where=i % 2 = 0 OR i = 1 -- mostly even")
    assert len(ranges) > 2
    assert columns["i"] == ["1", *map(str, range(2, N_ROWS + 1, 2))]


def test_a_table_without_transactions_has_one_reader_unless_it_is_quiet(my):
    create(my, "k int", "i", options="ENGINE=MyISAM")
    assert copy(my, "--table=t")[0]["readers"] == 1
    report, columns, _ = copy(my, "--table=t", "--source-quiet")
    assert report["readers"] > 1
    assert "quiet" in report["consistency"]
    assert_each_row_once(columns)


@contextlib.contextmanager
def writing(my):
    """Each commit adds one to n in rows all over the table, so at any one moment they are equal."""
    is_over = threading.Event()

    def write():
        with my.database.connect() as connection:
            while not is_over.wait(0.0002):
                connection.cursor().execute(
                    f"UPDATE t SET n = n + 1 WHERE id IN {tuple(range(1, N_ROWS, 200))}"
                )

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        is_over.set()
        writer.join()


def copy_while_writing(my, address=None):
    """Returns what the reports say about consistency."""
    moments, said = set(), set()
    with writing(my):
        for _ in range(4):
            report, columns, _ = copy(my, "--table=t", address=address)
            (moment,) = set(columns["n"][::200])
            moments.add(moment)
            said.add(report["consistency"])
    assert len(moments) > 1
    return said


@on_both
def test_readers_see_one_moment_while_others_write(my):
    my.fill()
    assert copy_while_writing(my) == {"on one snapshot, taken under a brief read lock"}


@on_both
def test_without_the_right_to_lock_there_is_one_reader(my):
    my.fill()
    address = my.add_user()
    assert copy_while_writing(my, address) == {"in one statement, which sees one moment"}
    assert_mentions(
        str(copy(my, "--table=t", address=address)[0]["notices"]), "LOCK TABLES", "--source-quiet"
    )
    assert copy(my, "--table=t", "--source-quiet", address=address)[0]["readers"] > 1


def test_the_binary_log_can_stand_in_for_the_lock(penstock):
    with MariaDB(log_bin="changes") as server:
        my = My(penstock, MysqlDatabase("mariadb", server))
        my.fill()
        address = my.add_user()
        report, _, _ = copy(my, "--table=t", address=address)
        assert report["readers"] > 1
        assert "binary log" in report["consistency"]
        copy_while_writing(my, address)


@on_both
def test_an_open_write_is_not_waited_for_long(my):
    my.fill()
    with my.database.connect(autocommit=False) as rival:
        rival.cursor().execute("UPDATE t SET n = 1 WHERE id = 1")
        report, columns, _ = copy(my, "--table=t")
    assert report["readers"] == 1
    assert set(columns["n"]) == {"0"}


@pytest.mark.parametrize(("n_allowed", "n_readers"), [(1, 1), (2, 1), (3, 2)])
def test_the_lock_counts_as_a_connection(my, n_allowed, n_readers):
    my.fill(filler_bytes=1500)
    address = my.add_user("SELECT, LOCK TABLES", f"WITH MAX_USER_CONNECTIONS {n_allowed}")
    assert copy(my, "--table=t", address=address)[0]["readers"] == n_readers
    assert copy(my, "--table=t", f"--max-connections={n_allowed}")[0]["readers"] == n_readers
