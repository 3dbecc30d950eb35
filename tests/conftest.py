import pytest

from support.program import Penstock


@pytest.fixture
def penstock(tmp_path):
    return Penstock(tmp_path)
