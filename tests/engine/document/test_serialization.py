"""The stored document."""

import json

from engine.document.serialization import loads
from engine.draft import Risk
from tests.engine.document.samples import document_of, dumps


def test_a_marks_probability_and_rival_are_stored():
    document = document_of(fifteen={"risk": Risk.NUMBER, "risk_probability": 0.4, "rival": "fifty"})
    passages = loads(dumps(document)).timeline.passages
    assert passages == document.timeline.passages
    marked = [word for passage in passages for word in passage.words if word.risk]
    assert [(word.risk_probability, word.rival) for word in marked] == [(0.4, "fifty")]


def test_a_document_of_format_1_opens_without_emphasis():
    document = document_of()
    first_line, rest = dumps(document).split(b"\n", 1)
    header = json.loads(first_line) | {"version": 1}
    del header["emphasis"]
    opened = loads(json.dumps(header).encode() + b"\n" + rest)
    assert opened.text == document.text
    assert opened.content.emphasis.tolist() == [0] * len(document.text)
