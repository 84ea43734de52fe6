import pytest

from engine.workspace.records import Audio
from engine.workspace.store import Workspace


@pytest.fixture
def workspace():
    with Workspace() as opened:
        opened.dictations.add("visit", "Dr. Lee", Audio(b"sound", 60.0))
        yield opened


def test_a_rating_is_given_and_withdrawn(workspace, earmark):
    assert earmark("rate", "visit", 8).returncode == 0
    assert "from 1 (hardest) to 10" in earmark("rate", "visit", 11).stderr
    assert "either a score" in earmark("rate", "visit").stderr
    assert workspace.ratings.own(1) == 8
    assert earmark("rate", 1, "--withdraw").returncode == 0
    assert workspace.ratings.own(1) is None
