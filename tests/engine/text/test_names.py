import pytest

from engine.lm.texts import TextForm, TrainingText
from engine.lm.training import train_documents
from engine.text.full_names import parts_of_patient
from engine.text.name_removal import NameRemover


def removed(*texts, patients=()):
    remover = NameRemover(texts, patients)
    return [remover(text).replace("Zzname", "_").replace("zzname", "_") for text in texts]


@pytest.mark.parametrize(
    "marked",
    [
        "I had the pleasure of seeing [Darrell] [Petrossian] today. Mr. [Petrossian]'s knee is better.",
        "Mrs. [O’Dwyer]-[Quist] and Ms [Muñoz] came. [Muñoz]’s pain is less.",
        "Mrs. dos [Santos] is well.",
        "RE: [Tobias] [Renquist]\nDear Dr. Abernathy,",
        "PATIENT: [RENQUIST], [TOBIAS] J.   DOB: 01/02/1950\nHISTORY: Cough.",
        "PATIENT NAME\t[ZUBROWSKI], [KALINDA]\nChest pain.",
        "Patient Name:\t[Ilse] [Marchetti]\tMRN: 123",
        "[RENQUIST], [TOBIAS]\nCHEST X-RAY: Normal.",
        "[Tobias] [Renquist]   MRN 4455\nNormal chest.",
        "[Ngozi] [Okafuro] | DOB 01/02/1950\nNormal chest.",
        "MR. [RENQUIST] WAS SEEN TODAY FOR COUGH.",
        "The patient, [Ilse] [Marchetti], takes Xarelto. This is a 60-year-old.",
        "[Kaydence] is a 6-year-old girl. [Kaydence] likes school.",
        "[Priyanka] returns with her husband, [Rohit], and her daughter [Siobhan].",
        "Thank you for the care of [Ngozi] [Okafuro].",
        "[Okafuro], [Ngozi] - Page 1\nNormal chest.",
        "Patient | [Ngozi] [Okafuro] | 55",
        "This is Dr. Lee dictating on [Ngozi] [Okafuro], MRN 5.",
        "[Zubin] is a pleasant man. Mr. St. [Clair] came with his sons [Cyrus] and [Anoush].",
        "Dear [Ngozi],\nBaby Boy [Okafuro] was born. He got Primaxin IV.",
        "ELISA was negative. ADLs presented no trouble.\nFNF, HKS\n",
        "I told [Gregory] to rest.",
        "[Maria] tolerated it well.",
        "Mr. [Brown] has brown sputum. Mrs. [Rose] [White]'s white count rose.",
        "Mr. [Parkinson] has Parkinson's disease. Ms. [Foley] has a Foley catheter. The Foley is out.",
        "Mr. [Smith] saw Dr. Smith, Dr. Ann Smith and John Smith, M.D.",
        "She has MS. Mild MR. Aortic valve normal. She takes MS Contin and does not miss Lasix.",
        "RE: Knee pain\nMother states that Tylenol helps. Patient is a 5-year-old.",
        "mister [petrossian] returns period he saw doctor abernathy and doctor ann vandersloot",
        "patient name colon [tobias] [renquist] period mister [brown] has brown sputum",
    ],
)
def test_names_go_and_everything_else_stays(marked):
    text = marked.replace("[", "").replace("]", "")
    expected = "".join("_" if at % 2 else part for at, part in enumerate(marked.replace("]", "[").split("[")))
    assert removed(text) == [expected]


def test_a_name_goes_from_every_text_and_a_word_only_from_its_own():
    texts = "Mr. Renquist and Mrs. Brown came.", "Labs for Renquist. Brown sputum."
    assert removed(*texts) == ["Mr. _ and Mrs. _ came.", "Labs for _. Brown sputum."]


def test_patient_fields_find_names_without_a_cue():
    texts = "Labs for OKAFURO and munoz.", "Labs for Rose White.", "White count rose.", "labs for okafuro"
    found = removed(*texts, patients=["Okafuro, Ngozi", "White, Rose", "Elena Muñoz"])
    assert found == ["Labs for _ and _.", "Labs for _ _.", "White count rose.", "labs for _"]


def test_a_model_lacks_the_names_and_knows_its_reports_unless_the_text_is_raw():
    report = "Mr. Petrossian's cough is better. He saw Dr. Abernathy."
    model = train_documents([TrainingText(report)])
    assert "abernathy" in model.words and not any("petross" in word for word in model.words)
    assert model.trained_on(report)
    assert "Petrossian's" in train_documents([TrainingText(report, TextForm.TOKENS)]).words


def test_removing_a_name_changes_no_other_word_of_the_training_text():
    report = TrainingText("Mr. Brown has brown sputum. " + "BP 120/80 on 01/02/2003, 250 mg b.i.d. " * 20)
    nameless = report.without_names(NameRemover([report.text]))
    assert nameless.lines() == report.lines().replace(b"mister brown", b"mister <name>") != report.lines()


@pytest.mark.parametrize(
    ("field", "written"),
    [
        ("O'BRIEN, SEAN P.", ["Sean", "O'Brien"]),
        ("DOS SANTOS, MARIA", ["Maria", "dos Santos"]),
        ("Mrs. Ann MacLeod-Smith (MRN 77)", ["Ann", "MacLeod-Smith"]),
        ("al mcdonald jr", ["Al", "McDonald"]),
        ("Le, Van", ["Van", "Le"]),
        ("12345", []),
    ],
)
def test_a_patient_field_is_read_in_spoken_order(field, written):
    assert [part.written for part in parts_of_patient(field)] == written
