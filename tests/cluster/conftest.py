import pytest
from distributed import Client

from howalike.cluster.commands import local_cluster


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler with two worker processes."""
    with local_cluster(2) as started:
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected
