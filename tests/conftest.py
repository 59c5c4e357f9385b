import pytest
from checkout import Checkout


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A checkout in which the quick preset has run. Tests that change it take `built`."""
    checkout = Checkout.fresh(tmp_path_factory.mktemp("finished"))
    checkout.run("all")
    return checkout


@pytest.fixture
def built(finished, tmp_path):
    return finished.copy(tmp_path / "built")


@pytest.fixture
def fresh(tmp_path):
    return Checkout.fresh(tmp_path / "fresh")
