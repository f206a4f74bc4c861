import pytest

import orepan
from orepan.datasets import load_penguins
from orepan.parallel.cluster import local_cluster


@pytest.fixture
def penguins(cli):
    orepan.write_table(load_penguins(), "penguins.csv")
    return "penguins.csv"


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler, and two worker processes."""
    with local_cluster(2) as started:
        yield started


@pytest.fixture
def timeless():
    def timeless(value):
        if isinstance(value, dict):
            return {
                k: timeless(v) for k, v in value.items() if not k.endswith("seconds") and k not in ("files", "resumed")
            }
        return list(map(timeless, value)) if isinstance(value, list) else value

    return timeless
