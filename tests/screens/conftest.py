import pytest

from tests.screens.driving import PARCELS


@pytest.fixture(autouse=True)
def colors(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture(scope="session")
def parcels(make_database):
    return make_database(PARCELS)
