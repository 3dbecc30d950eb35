"""What the scenarios for MariaDB and MySQL share."""

import itertools

import pytest

from support.contract import Loader
from support.databases import HAS_MYSQL

_numbers = itertools.count()

on_both = pytest.mark.parametrize("my", ["mariadb", *(["mysql"] if HAS_MYSQL else [])], indirect=True)

DIGITS = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))


def numbers(n_rows):
    """A derived table whose column `i` counts from 1."""
    places = range(len(str(n_rows - 1)))
    total = " + ".join(f"p{place}.d * {10**place}" for place in places)
    tables = ", ".join(f"({DIGITS}) p{place}" for place in places)
    return (
        f"(SELECT 1 + {total} AS i FROM {tables} WHERE {total} < {n_rows} ORDER BY 1 LIMIT {n_rows}) numbers"
    )


class My(Loader):
    """Copies into and out of a fresh database."""

    def __init__(self, penstock, database):
        super().__init__(penstock, database)
        self.server = database.server
        self.is_mysql = self.server.is_mysql

    def sql(self, statements, parameters=None):
        return self.server.sql(statements, parameters, database=self.database.name)

    def add_user(self, rights="SELECT", options=""):
        """Returns the address of a new user, whose password is sesame."""
        self.user = f"user{next(_numbers)}"
        self.sql(
            f"CREATE USER {self.user} IDENTIFIED BY 'sesame' {options};"
            f"GRANT {rights} ON {self.database.name}.* TO {self.user}"
        )
        return self.database.address_with(user=self.user, password="sesame")

    def fill(self, n_rows=3000, filler_bytes=500, options=""):
        """Creates a table t that is worth several readers."""
        self.sql(
            f"CREATE TABLE t (id int PRIMARY KEY, n int, filler text) {options};"
            f"INSERT INTO t SELECT i, 0, REPEAT('x', {filler_bytes}) FROM {numbers(n_rows)}; ANALYZE TABLE t"
        )

    def sessions(self, condition="TRUE"):
        """The other connections to this database."""
        rows = self.server.sql(
            f"SELECT id FROM information_schema.processlist WHERE db = '{self.database.name}' AND {condition}"
        )
        return [number for (number,) in rows]


@pytest.fixture
def my(request, penstock, new_database):
    return My(penstock, new_database(getattr(request, "param", "mariadb")))
