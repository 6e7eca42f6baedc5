import pytest

from tests.support.laptops import Laptop


@pytest.fixture
def origin(machine):
    return machine.repo("origin")


@pytest.fixture
def one(machine, origin):
    laptop = Laptop(machine.root / "one")
    laptop.clone(origin)
    return laptop


@pytest.fixture
def two(machine, origin):
    laptop = Laptop(machine.root / "two")
    laptop.clone(origin)
    return laptop
