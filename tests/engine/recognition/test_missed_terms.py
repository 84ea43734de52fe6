import pytest

import resources
from engine.acoustic.config import BUILT_IN
from engine.draft import Term, Word
from engine.office.importing.recordings import import_recording
from engine.office.transcription import draft_dictation
from engine.office.word_lists import add_missed_term
from engine.workspace.store import Workspace


@pytest.mark.parametrize(("misheard", "asks"), [("sururikate", False), ("syndicate", True)])
def test_a_term_heard_as_something_else_is_drafted_right_once_added(heard, misheard, asks):
    with Workspace() as workspace:
        number = import_recording(
            workspace, resources.FOLDER / "sample" / "dictation.opus", "Roe"
        ).dictation_id
        dictation, emissions = workspace.dictations.get(number), heard(f"the {misheard} was released")
        workspace.emissions.put(dictation.audio_fingerprint, *BUILT_IN.key, emissions.to_bytes())
        first, *wrong, was, released = draft_dictation(workspace.location, number).draft.words
        truth = [first, Word("tourniquet", wrong[0].start, wrong[-1].end), was, released]

        offered = add_missed_term(workspace, dictation, truth, "tourniquet", "Roe")
        assert offered == (Term("tourniquet", (misheard,)) if asks else None)
        if offered:
            assert workspace.words.terms("Roe") == [Term("tourniquet")]
            workspace.words.add([offered], "Roe")
        assert draft_dictation(workspace.location, number).draft.text == "the tourniquet was released"
