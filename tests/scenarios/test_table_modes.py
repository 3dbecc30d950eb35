"""What each mode makes of a table, its keys and what surrounds it."""

import csv
import io

import pytest

from support.databases import NATIVE_KINDS

pytestmark = pytest.mark.parametrize("database", NATIVE_KINDS, indirect=True)

PLAIN = "CREATE TABLE t (id integer PRIMARY KEY, name varchar(20))"
TREE = "CREATE TABLE t (id int PRIMARY KEY, up int, CHECK (id <> 13), FOREIGN KEY (up) REFERENCES t (id){})"


class Loader:
    """Copies CSV text, with | for the line ends, into the table t."""

    def __init__(self, penstock, database):
        self.penstock = penstock
        self.database = database

    def _arguments(self, text, mode):
        (self.penstock.folder / "in.csv").write_text(text.replace("|", "\n") + "\n")
        return "in.csv", self.database.address, "--into=t", f"--mode={mode}"

    def __call__(self, text, mode, *options):
        """Returns the table's rows."""
        tables = {"t", *self.database.tables()}
        self.report = self.penstock.copy(*self._arguments(text, mode), *options)
        assert self.report["rowsCopied"] + self.report["rowsSkipped"] == text.count("|")
        assert set(self.database.tables()) == tables
        return self.database.rows("t")

    def refuse(self, text, mode, *options, status=1):
        """Returns the message, having checked that nothing changed."""
        before = {table: self.database.rows(table) for table in self.database.tables()}
        message = self.penstock.refuse(*self._arguments(text, mode), *options, status=status)
        assert {table: self.database.rows(table) for table in self.database.tables()} == before
        return message

    def sift(self, text, mode, *options):
        """Returns the table's rows, and the rejected ones without their reasons."""
        rows = self(text, mode, "--rejects=bad.csv", *options)
        rejected = list(csv.reader(io.StringIO((self.penstock.folder / "bad.csv").read_text())))[1:]
        assert len(rejected) == self.report["rowsSkipped"]
        return rows, sorted(tuple(row[:-2]) for row in rejected)


@pytest.fixture
def load(penstock, database):
    return Loader(penstock, database)


def test_modes(load, database):
    assert load("id,name|1,a|2,b", "replace") == [(1, "a"), (2, "b")]
    assert "--mode append, --mode replace or --mode upsert" in load.refuse("id,name|3,c", "create")
    assert load("NAME,Id|c,3", "append") == [(1, "a"), (2, "b"), (3, "c")]
    assert "--key" in load.refuse("id,name|3,c", "upsert", status=2)
    assert load("id,name|3,C|4,D", "upsert", "--key=ID") == [(1, "a"), (2, "b"), (3, "C"), (4, "D")]
    assert load("id|4|5", "upsert", "--key=id")[-2:] == [(4, "D"), (5, None)]
    for mode in ("append", "replace", "upsert"):
        arguments = ("in.csv", database.address, "--into=t", f"--mode={mode}", "--key=id", "--dry-run")
        assert b"in one transaction" in load.penstock.run("copy", *arguments).stdout
    assert len(database.rows("t")) == 5
    assert load("id,name|9,z", "replace") == [(9, "z")]
    assert load("id,name", "upsert", "--key=id") == [(9, "z")]
    assert load("id,name", "replace") == []


def test_a_new_table_gets_the_key(load, database):
    assert "--key" in load.refuse("id|1", "upsert", status=2)
    assert "line 4" in load.refuse("a,b,v|1,x,1|1,y,2|1,x,3", "upsert", "--key=a,b")
    assert load.sift("a,b,v|1,x,1|2,y,2|1,x,3|,z,4", "upsert", "--key=a,b") == (
        [(1, "x", 1), (2, "y", 2)],
        [("", "z", "4"), ("1", "x", "3")],
    )
    assert load("a,b,v|1,x,5", "upsert") == [(1, "x", 5), (2, "y", 2)]
    if database.engine == "postgresql":
        assert database.fetch("SELECT indexname FROM pg_indexes WHERE tablename = 't'") == [("t_pkey",)]


def test_columns_that_do_not_match(load, database):
    database.execute(
        "CREATE TABLE t (id integer NOT NULL, n integer NOT NULL DEFAULT 7,"
        " twice integer GENERATED ALWAYS AS (2 * id) STORED)"
    )
    assert 'no column "x"' in (message := load.refuse("id,x|1,2", "append"))
    assert "--columns, or match it with --rename" in message
    assert '"id" and "ID" both match' in load.refuse("id,ID|1,2", "append")
    assert '"id" of table t is NOT NULL' in load.refuse("n|1", "append")
    assert '"n" is not among' in load.refuse("id|1", "upsert", "--key=n", status=2)
    assert load("twice,id|5,1", "append") == [(1, 7, 2)]
    assert load("twice,id,n|5,1,8|5,2,9", "upsert", "--key=id") == [(1, 8, 2), (2, 9, 4)]


def test_awkward_names(penstock, database):
    names = ["order", "a\"b`c'", "#@ %s?\\", "größe.x"]
    table = database.quote("s @#%d'?")
    with (penstock.folder / "in.csv").open("w") as file:
        csv.writer(file).writerows([names, [1, 2, 3, 4]])
    for mode in ("upsert", "upsert", "replace"):
        penstock.copy("in.csv", database.address, "--into", table, f"--mode={mode}", "--key", names[2])
    assert database.fetch(f"SELECT * FROM {table}") == [(1, 2, 3, 4)]


def test_upsert_matches_on_its_key_alone(load, database):
    database.execute("CREATE TABLE t (id integer PRIMARY KEY, mail varchar(9) UNIQUE, n integer)")
    database.insert("t", [(1, "a", 0), (2, "b", 0)])
    assert "row 2" in load.refuse("id,mail,n|2,b,1|3,a,1", "upsert")
    assert load.sift("id,mail,n|3,a,1|2,c,1|4,d,1", "upsert") == (
        [(1, "a", 0), (2, "c", 1), (4, "d", 1)],
        [("3", "a", "1")],
    )
    assert load("id,mail|1,e|5,a", "upsert")[-1] == (5, "a", None)


def test_null_and_repeated_keys(load, database):
    collation = " COLLATE NOCASE" if database.engine == "sqlite" else ""
    database.execute(f"CREATE TABLE t (k text{collation}, n integer)", "INSERT INTO t VALUES ('a', 0)")
    assert "row 2" in (message := load.refuse("k,n|b,1|,2", "upsert", "--key=k"))
    assert "NULL" in message
    assert "row 3" in (message := load.refuse("k,n|a,1|b,2|a,3", "upsert", "--key=k"))
    assert "same key" in message
    assert load.sift("k,n|a,1|,2|b,3|a,4|,5|b,6|a,7", "upsert", "--key=k") == (
        [("a", 1), ("b", 3)],
        [("", "2"), ("", "5"), ("a", "4"), ("a", "7"), ("b", "6")],
    )
    if database.engine != "postgresql":
        assert load.sift("k,n|A,8|a,9", "upsert", "--key=k") == ([("A", 8), ("b", 3)], [("a", "9")])


@pytest.mark.unsanitized
def test_upsert_without_an_index_is_not_quadratic(load, database):
    database.execute("CREATE TABLE t (k text, n integer)")
    load("k,n|" + "|".join(f"key{n},0" for n in range(20000)), "append")
    rows = load("k,n|" + "|".join(f"key{n},1" for n in range(10000, 30000)), "upsert", "--key=k")
    assert dict(rows) == {f"key{n}": int(n >= 10000) for n in range(30000)}
    assert len(rows) == 30000


@pytest.mark.parametrize("extra", ["", ", id integer PRIMARY KEY"])
def test_bad_rows_in_an_upsert_without_an_index(load, database, extra):
    database.execute(f"CREATE TABLE t (k integer, n integer CHECK (n >= 0){extra or ', id integer'})")
    database.insert("t", [(k, 0, k) for k in range(400)])
    new = {k: -1 if k % 37 == 0 else k % 2 for k in range(200, 600)}
    rows, rejected = load.sift(
        "k,n,id|" + "|".join(f"{k},{n},{k}" for k, n in new.items()), "upsert", "--key=k"
    )
    expected = dict.fromkeys(range(400), 0) | {k: n for k, n in new.items() if n >= 0}
    assert rows == [(k, n, k) for k, n in expected.items()]
    assert [int(row[0]) for row in rejected] == [k for k, n in new.items() if n < 0]


def test_identity_columns_and_sequences(load, database):
    identity = {
        "postgresql": "GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        "mysql": "AUTO_INCREMENT PRIMARY KEY",
        "sqlite": "PRIMARY KEY AUTOINCREMENT",
    }
    database.execute(f"CREATE TABLE t (id integer {identity[database.engine]}, name varchar(9))")
    load("id,name|0,zero|10,a", "append")
    load("id,name|10,b|20,c", "upsert")
    load("id,name|20,c|30,d", "upsert", "--key=name")
    rows = load("name|e|d|f", "upsert", "--key=name")
    assert rows[:4] == [(0, "zero"), (10, "b"), (20, "c"), (30, "d")]
    assert [name for _, name in rows[4:]] == ["e", "f"]
    load("id,name|1,g", "replace")
    database.execute("INSERT INTO t (name) VALUES ('h')")
    assert database.rows("t")[1][0] > rows[-1][0]


def test_views_and_triggers_stay(load, database):
    database.execute(PLAIN, "CREATE TABLE log (id integer)", "CREATE VIEW v AS SELECT name FROM t")
    action = "BEGIN INSERT INTO log VALUES (NEW.id); END"
    if database.engine == "postgresql":
        body = action.replace("END", "RETURN NULL; END")
        database.execute(f"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
        action = "EXECUTE FUNCTION f()"
    database.execute(f"CREATE TRIGGER logs AFTER INSERT ON t FOR EACH ROW {action}")
    load("id,name|1,a", "append")
    load("id,name|2,b", "replace")
    load("id,name|2,c|3,d", "upsert")
    assert database.rows("v") == [("c",), ("d",)]
    assert database.rows("log") == [(1,), (2,), (3,)]


def test_views_as_targets(load, database):
    database.execute(PLAIN.replace(" t ", " base "), "CREATE VIEW t AS SELECT count(*) AS id FROM base")
    allow = ["--allow=non-transactional"] if database.engine == "mysql" else []
    assert "is a view that cannot be loaded" in load.refuse("id|1", "append", *allow)
    if database.engine != "sqlite":
        database.execute("DROP VIEW t", "CREATE VIEW t AS SELECT id, name FROM base")
        load("id,name|1,a", "append", *allow)
        assert "is a view" in load.refuse("id,name|2,b", "replace")
        assert load("id,name|1,c|3,d", "upsert", "--key=id", *allow) == [(1, "c"), (3, "d")]


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL"])
def test_replace_never_touches_children(load, database, action):
    database.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, code varchar(9) UNIQUE, n integer CHECK (n >= 0))",
        "CREATE TABLE child (id integer, code varchar(9),"
        f" FOREIGN KEY (id) REFERENCES t (id) ON DELETE {action},"
        f" FOREIGN KEY (code) REFERENCES t (code) ON UPDATE {action})",
    )
    database.insert("t", [(1, "a", 0), (2, "b", 0), (3, "c", 0), (4, "d", 0)])
    database.insert("child", [(1, "b")])
    assert "child" in (message := load.refuse("id,code,n|2,b,1", "replace"))
    assert 'id = "1"' in message
    assert "child" in load.refuse("id,code,n|1,a,1|2,B,1", "replace")
    assert "child" in load.refuse("id|2", "replace")
    assert "child" in load.refuse("id,code,n|1,a,-1|2,b,1", "replace", "--rejects=bad.csv")
    assert load.sift("id,code,n|1,a,1|2,b,1|4,d,-1|5,c,1|6,,1|7,,1", "replace") == (
        [(1, "a", 1), (2, "b", 1), (5, "c", 1), (6, None, 1), (7, None, 1)],
        [("4", "d", "-1")],
    )
    assert load.sift("id,code,n|1,a,2|2,b,2|5,c,-1|8,,2", "replace", "--key=code") == (
        [(1, "a", 2), (2, "b", 2), (8, None, 2)],
        [("5", "c", "-1")],
    )
    assert database.rows("child") == [(1, "b")]


@pytest.mark.parametrize("mode", ["upsert", "replace"])
def test_a_merge_starts_no_cascade_within_its_table(load, database, mode):
    database.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, n integer UNIQUE, p integer,"
        " FOREIGN KEY (p) REFERENCES t (n) ON UPDATE CASCADE)",
        "INSERT INTO t VALUES (2, 10, NULL), (3, 20, NULL), (1, 30, 10)",
    )
    assert "cascade" in load.refuse("id,n,p|1,30,10|2,99,|3,10,", mode, "--key=id").lower()
    assert load("id,n,p|1,30,10|2,10,|3,21,", mode, "--key=id") == [(1, 30, 10), (2, 10, None), (3, 21, None)]


def test_replace_by_a_key_that_the_table_repeats(load, database):
    database.execute(
        "CREATE TABLE t (id integer UNIQUE, n integer)",
        "CREATE TABLE child (id integer, FOREIGN KEY (id) REFERENCES t (id))",
        "INSERT INTO t VALUES (1, 5), (2, 5)",
    )
    assert "does not tell the old rows from the new" in load.refuse("n|5", "replace", "--key=n")


def test_replace_spares_children_of_a_computed_column(load, database):
    database.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, n integer,"
        " twice integer GENERATED ALWAYS AS (2 * n) STORED UNIQUE)",
        "CREATE TABLE child (twice integer, FOREIGN KEY (twice) REFERENCES t (twice) ON UPDATE SET NULL)",
        "INSERT INTO t (id, n) VALUES (1, 5)",
        "INSERT INTO child VALUES (10)",
    )
    assert "child" in load.refuse("id,n|1,6", "replace", "--key=id")


def test_replace_without_the_referenced_key(load, database):
    database.execute(
        "CREATE TABLE t (id integer UNIQUE, n integer)",
        "CREATE TABLE child (id integer, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)",
        "INSERT INTO t VALUES (1, 5), (2, 6)",
        "INSERT INTO child VALUES (1)",
    )
    assert "child" in load.refuse("n|5", "replace")
    assert load("n|5", "replace", "--key=n") == [(1, 5)]
    database.execute("DELETE FROM child")
    assert load("n|7", "replace") == [(None, 7)]


@pytest.mark.parametrize("action", ["", " ON DELETE CASCADE"])
def test_a_table_that_refers_to_itself(load, database, action):
    database.execute(
        TREE.format(action),
        "CREATE TABLE child (id integer, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)",
    )
    assert load("id,up|4,3|3,2|2,1|1,", "append") == [(1, None), (2, 1), (3, 2), (4, 3)]
    database.insert("child", [(4,)])
    load.refuse("id,up|4,3|3,2", "replace")
    assert load("id,up|4,5|5,", "replace") == [(4, 5), (5, None)]
    assert load.sift("id,up|8,7|14,13|13,|7,6|9,99|6,4", "upsert") == (
        [(4, 5), (5, None), (6, 4), (7, 6), (8, 7)],
        [("13", ""), ("14", "13"), ("9", "99")],
    )
    assert database.rows("child") == [(4,)]


@pytest.mark.parametrize("mode", ["append", "replace", "upsert"])
def test_rows_that_the_server_refuses(load, database, mode):
    deferred = " DEFERRABLE INITIALLY DEFERRED" if database.engine != "mysql" else ""
    database.execute(
        "CREATE TABLE parent (id integer PRIMARY KEY)",
        "INSERT INTO parent VALUES (1)",
        "CREATE TABLE t (id integer PRIMARY KEY, n integer CHECK (n >= 0), up integer,"
        f" FOREIGN KEY (up) REFERENCES parent (id){deferred})",
    )
    good = [(n, 0, 1) for n in range(3000)]

    def spoil(bad):
        return "id,n,up|" + "|".join(",".join(map(str, bad.get(n, row))) for n, row in enumerate(good))

    for row in [(1777, -1, 1), (1777, 0, 2), (5, 0, 1)]:
        message = load.refuse(spoil({1777: row}), mode)
        assert "row 1778" in message or "line 1779" in message
        assert f'"{row[0]}"' in message or f'"{row[1]}"' in message

    bad = {n: (n, -1, 1) for n in range(0, 3000, 61)} | {n: (n, 0, 2) for n in [*range(100, 110), 2999]}
    bad |= {500: (5, 0, 1), 501: (501, "x", 1)}
    assert load.sift(spoil(bad), mode) == (
        [row for n, row in enumerate(good) if n not in bad],
        sorted(tuple(map(str, row)) for row in bad.values()),
    )


def test_a_late_refusal_keeps_every_digit_and_byte(load, database):
    binary = "bytea" if database.engine == "postgresql" else "blob"
    database.execute(
        f"CREATE TABLE t (id integer PRIMARY KEY, x double precision, b {binary}, CHECK (id > 0))"
    )
    assert load.sift("id,x,b|0,0.30000000000000004,\\x00ff|-1,,|1,,", "upsert")[1] in (
        [("-1", "", ""), ("0", x, "\\x00ff")] for x in ("0.30000000000000004", "3.00000000000000044408e-01")
    )
