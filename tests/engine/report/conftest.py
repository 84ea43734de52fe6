import pytest

from engine.report.formatter import format_words, typed_words
from engine.report.style import load_style
from engine.report.writing import report_text


@pytest.fixture(scope="session")
def style():
    return load_style(overrides='[numbers]\nranges = "hyphen"\ndates = "padded"')


@pytest.fixture(scope="session")
def draft(style):
    """Gives the report for spoken words, and the texts that are marked for checking."""

    def formatted(spoken, chosen=style):
        spans = format_words(typed_words(spoken), chosen)
        return report_text(spans), [span.text for span in spans if span.check]

    return formatted
