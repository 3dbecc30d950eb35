import pytest

from support.database_fixtures import pg, postgres  # noqa: F401
from support.program import Penstock


@pytest.fixture
def penstock(tmp_path):
    return Penstock(tmp_path)
