import pytest

from engine.adaptation import trials
from tests.engine.recognition.conftest import heard  # noqa: F401
from tests.graded_office import office  # noqa: F401


@pytest.fixture(autouse=True)
def short_trials(monkeypatch):
    """The made-up dictations are short."""
    monkeypatch.setattr(trials, "LEAST_WORDS", 40)
