import pytest

from tests.screens.driving import PARCELS


@pytest.fixture(scope="session")
def parcels(make_database):
    return make_database(PARCELS)
