import pytest

from engine.workspace.store import Workspace


@pytest.fixture
def workspace():
    with Workspace(author="pat") as opened:
        yield opened
