"""No draft, model or style holds another patient's name. The reports and people are invented."""

import json
import zlib
from dataclasses import replace

import pytest

from engine.acoustic.config import BUILT_IN
from engine.draft import Term
from engine.lm.arpa import write_arpa
from engine.lm.loading import load_model
from engine.lm.recipe import Recipe
from engine.office import style
from engine.office.deleting import delete_dictations
from engine.office.editing import open_for_editing
from engine.office.importing.recordings import import_recording
from engine.office.models.language_models import TextSources, train_model
from engine.office.transcription import draft_dictation
from engine.recognition.config import SpeakerParams
from engine.recognition.recognizer import recognizer_of
from engine.report.knowledge import Knowledge
from engine.report.style import load_style
from engine.report.training import starter_knowledge
from engine.text.spoken import spoken_lines
from engine.workspace.records import Job, Snapshot, TruthKind
from tests.engine.recognition.conftest import heard  # noqa: F401
from tests.language import format_text, train_sentences
from tests.recordings import write_noise

REST = "in the office today the lungs are clear and the abdomen is soft and nontender"
REPORT = f"""I had the pleasure of seeing Darrell Petrossian {REST}. Mr. Petrossian is a 71-year-old man.
Mrs. Brown is here with her daughter Shivanka. She saw Dr. Vandersloot. She has a Foley catheter."""


@pytest.fixture
def spelled(heard):  # noqa: F811
    return heard


@pytest.fixture(scope="module", params=["elm", "arpa"])
def with_names(request, tmp_path_factory):
    """A drafter whose model has read the names, as a model of the first release or of another toolkit has."""
    model = train_sentences(spoken_lines(REPORT).splitlines() * 3)
    if request.param == "arpa":
        write_arpa(model, file := tmp_path_factory.mktemp("names") / "foreign.arpa")
        model = load_model(file)
    return recognizer_of([model])


def offered(draft):
    texts = (
        text for word in draft.words for text in (word.text, *(other.text for other in word.alternatives))
    )
    return set(" ".join(texts).split())


def job_with(workspace, tmp_path, emissions, patient):
    number = import_recording(workspace, write_noise(tmp_path / "a.wav"), "Dr. Lee").dictation_id
    workspace.dictations.update(number, Job(patient))
    fingerprint = workspace.dictations.get(number).audio_fingerprint
    workspace.emissions.put(fingerprint, *BUILT_IN.key, emissions.to_bytes())
    return number


@pytest.mark.parametrize(
    ("sounds", "name", "other"),
    [
        ("i had the pleasure of seeing darrell peterson", "peterson", "petrossian"),
        ("mister petro[zs]sian is a seventy one year old man", "petrozsian", "petrossian"),
        ("missus br[ao][uw]n is here", "braun", "brown"),
        ("she is here with her daughter shiv[oa]nka", "shivonka", "shivanka"),
    ],
)
def test_a_name_is_what_was_heard_with_a_model_that_holds_others(with_names, spelled, sounds, name, other):
    draft = with_names.draft(spelled(f"{sounds} {REST}"))
    assert name in draft.text.split() and other not in offered(draft)


def test_doctors_eponyms_and_a_name_that_was_said_are_still_written(with_names, spelled):
    said = "mister petrossian saw doctor vandersl{}t she has a f{}ley catheter and br{}wn sputum " + REST
    assert with_names.draft(spelled(said.format("u", "[ao]", "[ao]"))).text == said.format("oo", "o", "o")


def test_a_name_that_a_profile_or_a_word_list_holds_is_not_forced(spelled):
    habits = SpeakerParams((Term("kowalczyk", ("kovalchik",)),), (("kovalchik", "kowalczyk"),))
    for recognizer in (recognizer_of([], speaker=habits), recognizer_of([], habits.terms)):
        for lead in ("missus", "her daughter"):
            assert "kowalczyk" not in offered(recognizer.draft(spelled(f"{lead} kovalchik was seen {REST}")))


@pytest.mark.parametrize(
    ("patient", "sounds", "written"),
    [
        ("O'BRIEN, SEAN", "seeing shawn o'brian", "Sean O'Brien"),
        ("Kathryn McDonald", "seeing miss macdonald's son", "Ms. McDonald's son"),
        ("dos Santos, Maria", "seeing missus doss santos", "Mrs. dos Santos"),
        ("Muñoz, Elena", "seeing elena munyos", "Elena Muñoz"),
        ("Ann Smyth-Jones", "seeing missus smith jones", "Mrs. Smyth-Jones"),
        ("Braun, Rose", "seeing rose brown for brown sputum", "Rose Braun for brown sputum"),
        ("Smyth, Al", "seeing mister smith for doctor smith", "Mr. Smyth for Dr. Smith"),
        ("Petrossian, Darrell", "seeing mister peterson", "Mr. Peterson"),
        ("Peterson, Darrell", "seeing carol patterson", "Carol Patterson"),
        ("Wil Folie", "seeing him and will place a foley catheter", "will place a Foley catheter"),
    ],
)
def test_only_what_sounds_like_the_jobs_patient_gets_their_spelling(
    workspace, tmp_path, spelled, patient, sounds, written
):
    number = job_with(workspace, tmp_path, spelled(f"i had the pleasure of {sounds} {REST}"), patient)
    draft_dictation(workspace.location, number)
    opened = open_for_editing(workspace, number)
    opened.session.close()
    assert written in opened.document.text


def test_a_name_that_is_a_word_has_a_capital_only_as_a_name():
    written = format_text(
        "rose is a sixty year old whose white count rose", replace(load_style(), patient="Rose White")
    )
    assert written.endswith("whose white count rose.")


def test_a_name_that_the_style_never_learned_has_its_capitals():
    written = format_text("i enjoyed seeing darl peterson and mister peterson is well", load_style())
    assert "Darl Peterson and Mr. Peterson" in written


def test_training_uses_the_workspaces_patient_fields(workspace, tmp_path, spelled):
    job_with(workspace, tmp_path, spelled("well"), "Okafuro, Ngozi")
    (report := tmp_path / "report.txt").write_text(f"{REPORT} Labs for Okafuro are normal.")
    train_model(workspace.location, TextSources((report,)), Recipe(), str(file := tmp_path / "office.elm"))
    words = set(load_model(file).words)
    assert {"vandersloot", "foley"} <= words
    assert words.isdisjoint({"darrell", "petrossian", "shivanka", "okafuro", "brown"})
    assert b"petrossian" not in style_data(workspace) and b"vandersloot" in style_data(workspace)


def style_data(workspace):
    copies, learned = map(workspace.settings.get, ("style.texts", "style.knowledge"))
    return ((zlib.decompress(copies) if copies else b"") + (learned or b"")).lower()


def test_the_style_learns_no_patients_name(workspace):
    style.remember_reports(workspace, [REPORT])
    cases = style.office_style(workspace).knowledge.conventions.cases
    assert cases["vandersloot"] == "Vandersloot" and b"petrossian" not in style_data(workspace)


def test_deleting_a_job_takes_its_names_out_of_the_first_releases_style_data(workspace, tmp_path, spelled):
    number = job_with(workspace, tmp_path, spelled("well"), "Petrossian, Darrell")
    report = f"{REPORT} Copy for Zembrowicz."
    workspace.dictations.add_texts(number, Snapshot(None, report, "well", TruthKind.VERIFIED))
    copies = [report, "Labs for Petrossian were sent to Quillfeather."]
    workspace.settings.put("style.texts", zlib.compress(json.dumps(copies).encode()))
    starter = starter_knowledge()
    habits = replace(
        starter.conventions,
        cases={word.lower(): word for word in ("Petrossian", "Zembrowicz", "Quillfeather", "Foley")},
        mark_pairs={"petrossian period": [0, 2]},
        headings={"darrell petrossian": "DARRELL PETROSSIAN"},
    )
    workspace.settings.put("style.knowledge", Knowledge(habits, starter.tagger).to_bytes())

    delete_dictations(workspace, [number])
    stored = style_data(workspace) + b"".join(
        map(type(tmp_path).read_bytes, workspace.folder.glob("*.sqlite*"))
    )
    assert not any(name in stored.lower() for name in (b"petrossian", b"darrell", b"zembrowicz"))
    assert set(style.stored_style(workspace).knowledge.conventions.cases) == {"quillfeather", "foley"}
    assert b"were sent to quillfeather" in stored and style.learning_due(workspace)


def test_commands_that_only_read_make_no_workspace(earmark, tmp_path):
    typo = tmp_path / "typo"
    assert earmark("format", "--workspace", typo, stdin="lungs are clear").stdout == "Lungs are clear.\n"
    assert "[titles]" in earmark("style", "--workspace", typo).stdout
    for command in (["learn", "--status"], ["lm", "info", "office"], ["study", "errors"]):
        assert "no workspace" in earmark(*command, "--workspace", typo).stderr
    assert not typo.exists()


def test_training_replaces_an_arpa_file_only_when_told_to(earmark, tmp_path):
    (text := tmp_path / "text.txt").write_text("a b c\n")
    (theirs := tmp_path / "theirs.arpa").write_text("theirs")
    assert "--overwrite" in earmark("lm", "train", "--raw", text, "--out", theirs).stderr
    assert theirs.read_text() == "theirs"
    assert earmark("lm", "train", "--raw", text, "--out", theirs, "--overwrite").returncode == 0
    assert "-grams:" in theirs.read_text()


def test_training_names_a_document_that_it_cannot_read_and_goes_on(earmark, tmp_path):
    (folder := tmp_path / "reports").mkdir()
    (folder / "scan.pdf").write_bytes(b"%PDF-1.4")
    assert earmark("lm", "train", folder, "--out", tmp_path / "a.elm").returncode == 1
    (folder / "knee.txt").write_text("The left knee is sore.")
    trained = earmark("lm", "train", folder, "--out", tmp_path / "a.elm")
    assert trained.returncode == 0 and "scan.pdf" in trained.stderr
