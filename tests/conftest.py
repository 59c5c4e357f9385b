from functools import cache

import pytest
from checkout import Checkout
from tiny_study import Ingredients, TinyStudy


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


@pytest.fixture(scope="session")
def clean(tmp_path_factory):
    """Gives the tiny study as a first run of some ingredients leaves it. Do not change it."""

    @cache
    def study_of(ingredients):
        study = TinyStudy.fresh(tmp_path_factory.mktemp("clean"), ingredients)
        study.build()
        return study

    return study_of


@pytest.fixture
def tiny(clean, tmp_path):
    return clean(Ingredients()).copy(tmp_path / "tiny study")
