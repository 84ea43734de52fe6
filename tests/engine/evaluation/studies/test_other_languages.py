from engine.acoustic.config import AcousticConfig
from engine.evaluation.studies.catalog import run_studies
from engine.office.models.choice import add_source
from engine.office.models.overview import choose_default
from engine.workspace.records import Audio, Snapshot, TruthKind
from tests.engine.evaluation.studies.conftest import TODAY, table
from tests.engine.recognition.test_n_best import listed
from tests.tiny_models import FRENCH, save_model

NOUNS = ["genou", "cœur", "rein", "poumon", "bras", "pied", "cou", "dos", "nez", "ventre", "talon", "coude"]


def test_studies_rescore_the_lists_of_the_doctors_speech_model(office, tmp_path):
    """Only a model whose text was split at its marks knows "foie"."""
    workspace, chance = office.workspace, office.chance

    def sentence(ending="foie"):
        return "Le {} et le {} sont loin du {} ou du {}, près du {}.".format(*chance.sample(NOUNS, 4), ending)

    reports = (" ".join(sentence() for _ in range(8)) for _ in range(50))
    workspace.reports.add("Roy", [("report", TODAY, text) for text in reports])
    source = add_source(office.location, str(save_model(tmp_path / "tiny" / "french", FRENCH)))
    choose_default(workspace, source.name, "Roy")
    for _ in range(6):
        number = workspace.dictations.add("note", "Roy", Audio(chance.randbytes(16), 9.0), dictated_on=TODAY)
        truth = sentence()
        workspace.dictations.add_texts(number, Snapshot(None, truth, truth, TruthKind.VERIFIED))
        emissions = listed((truth.replace("foie", "foi"), -1), (truth, -1.5))
        fingerprint = workspace.dictations.get(number).audio_fingerprint
        workspace.emissions.put(fingerprint, *AcousticConfig(source=source).key, emissions.to_bytes())

    vocabulary, classes = run_studies(office.location, ["vocabulary", "classes"])
    assert "Heard by the speech model tiny/french." in vocabulary.notes and "in English" in classes.finding
    rates = {
        row["Form of the training text"]: row["Word error rate"] for row in table(vocabulary, "Word forms")
    }
    assert rates["As written"] > rates["Punctuation apart"] == rates["Spoken form"] == 0
    assert table(vocabulary, "Cutoffs")[0]["Word error rate"] == 0
