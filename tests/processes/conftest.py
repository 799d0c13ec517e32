import pytest
from support.documents import Desk


@pytest.fixture
def desk():
    return Desk()
