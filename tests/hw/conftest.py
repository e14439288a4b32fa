import pytest

from hw import simulation


@pytest.fixture
def spice(program):
    program("ngspice")
    return simulation
