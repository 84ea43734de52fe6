import json
from pathlib import Path

import pytest

from engine.draft import Term
from engine.errors import Cancelled, EarmarkError
from engine.evaluation.studies.catalog import STUDIES, run_studies, run_study
from engine.evaluation.studies.lab import Lab
from engine.progress import Progress
from engine.workspace.store import Workspace
from tests.engine.evaluation.studies.conftest import PLAIN, rare_words, sentence, table

LEE, ROE = "Dr. Lee", "=1+1"


def test_an_empty_office_has_too_few_data_for_any_study(office):
    for result in run_studies(office.location, list(STUDIES)):
        assert "\nThe data are too few to tell" in result.finding and not result.tables


def test_dictations_without_other_reports_are_too_few(office):
    office.fill(LEE, reports=6, dictations=6)
    assert "5,000 words of reports" in run_study(office.location, "order").finding


def test_order_finds_the_order_that_the_text_needs(office):
    result = run_study(office.fill(LEE, ROE).location, "order")
    assert "points lower with the 3-word model than with the 4-word model" in result.finding
    assert "cannot tell accuracy with the 5-word model or the 6-word model" in result.finding
    assert result.finding.startswith("After Hruska") and "\nNext step: nothing to change." in result.finding
    for row in table(result, "Accuracy by doctor"):
        assert row["3-word model"] < 0.98 < row["4-word model"]
    sizes = [row["Model size (MB)"] for row in table(result, "Gain against cost")]
    assert sizes == sorted(set(sizes))


def test_text_finds_that_recency_and_style_matter(office, tmp_path):
    office.reports(LEE, 60, "mold", days_ago=900)
    office.fill(LEE, dictations=8)
    words = [*PLAIN, *rare_words()[:50], "takes mold"]
    other = tmp_path / "leaflets.txt"
    other.write_text("\n".join(" ".join(office.chance.choices(words, k=20)) + "." for _ in range(400)))
    office.reports(LEE, 1, days_ago=5)
    result = run_study(office.location, "text", other_text=[other])
    older, newer = table(result, "Recency")
    assert older["Word error rate"] > newer["Word error rate"] + 0.05
    assert abs(older["Training words"] - newer["Training words"]) <= 200
    assert "points higher with the newer half of the reports" in result.finding
    reports, styled, _ = table(result, "Style")
    assert styled["Perplexity"] > 3 * reports["Perplexity"]
    oov_rates = [row["Unknown word rate"] for row in table(result, "Size")]
    assert oov_rates == sorted(oov_rates, reverse=True) and oov_rates[0] > oov_rates[-1]


def test_text_says_what_it_cannot_test(office, tmp_path):
    office.fill(LEE, dictations=6)
    archive = tmp_path / "everything.txt"
    archive.write_text("\n".join(office.workspace.reports.texts()))
    finding = run_study(office.location, "text", other_text=[archive]).finding
    assert "the other text is too short" in finding
    assert "dates are too close together" in finding and "too few doctors" in finding


def test_vocabulary_shows_what_a_second_pass_recovers(office):
    result = run_study(office.fill(LEE, ROE).location, "vocabulary")
    bigram, rescored, one_pass = (row["Word error rate"] for row in table(result, "One search or two"))
    assert bigram > 0.02 and rescored == one_pass < 0.01
    small, whole = table(result, "Vocabulary size")
    assert small["Vocabulary (words)"] == 500 and small["Unknown word rate"] > whole["Unknown word rate"]
    written, *_, spoken, _ = table(result, "Word forms")
    assert written["Vocabulary (words)"] > spoken["Vocabulary (words)"]
    sizes = [row["Model size (MB)"] for row in table(result, "Cutoffs")]
    assert sizes == sorted(sizes, reverse=True)


def test_classes_trade_perplexity_for_coverage(office):
    result = run_study(office.fill(LEE, ROE).location, "classes")
    rows = {(row["Text"], row["Model"]): row for row in table(result, "Words and classes")}
    assert len(rows) == 12
    assert rows["Training text", "Words alone"]["Coverage (% of words said)"] == 1
    classes, words = (
        rows["Another doctor's text", "All classes"],
        rows["Another doctor's text", "Words alone"],
    )
    assert classes["Coverage (% of words said)"] > words["Coverage (% of words said)"]
    assert classes["Perplexity of known words"] > words["Perplexity of known words"]
    assert "training text" not in result.finding.lower()


def test_predictors_agree_with_their_own_points(office):
    from scipy.stats import pearsonr

    result = run_study(office.fill(LEE, ROE).location, "predictors")
    models = table(result, "The points")[:-2]
    found = {
        (row["Among"], row["Measure"]): row for row in table(result, "Correlation with the word error rate")
    }
    expected = pearsonr(
        [row["Known pair rate"] for row in models], [row["Word error rate"] for row in models]
    )
    assert found["All models", "Known pair rate"]["Pearson correlation"] == pytest.approx(expected.statistic)
    assert found["Doctors", "Perplexity"]["Pearson correlation"] is None
    assert "Doctors: they are too few" in result.finding


def test_errors_offers_a_missed_word_until_it_is_listed(office):
    office.fill(LEE, dictations=0)
    for _ in range(6):
        lines = [sentence(office.chance) for _ in range(4)]
        truth = "\n".join(f"{line} zorvexa\nthe lungs" for line in lines)
        office.dictation(LEE, truth, " ".join(f"{line} sorvexa the lung" for line in lines))
    result = run_study(office.location, "errors")
    assert result.tables[0].adds_word == [0, 1] and result.tables[0].rows[0][:2] == [LEE, "zorvexa"]
    ranks = {next(iter(row.values())): row for row in table(result, "By frequency rank")}
    assert ranks["Not in the reports"]["Word error rate"] > 0.5
    everything, covered = table(result, "By sentence")
    assert (
        covered["Words said"],
        covered["Word error rate"],
        covered["Word error rate, ignoring endings"],
    ) == (48, 0.5, 0)

    office.workspace.words.add([Term("zorvexa")], LEE)
    again = run_study(office.location, "errors")
    assert "zorvexa" not in [row["Word"] for row in table(again, "Words to add")]
    assert table(again, "By sentence")[0]["Word error rate"] < everything["Word error rate"] - 0.05


def test_fluency_follows_stumbles_and_ratings(office):
    doctors = [f"Dr. {letter}" for letter in "ABCDEF"]
    for stumbles, doctor in enumerate(doctors):
        office.reports(doctor, 12)
        lines = [sentence(office.chance) for _ in range(12)]
        lines[:stumbles] = [f"um left of left of the cat {line}" for line in lines[:stumbles]]
        office.dictation(doctor, "\n".join(lines))
    assert "No listener has rated" in run_study(office.location, "fluency").finding

    for author, offset in (("pat", 10), ("sam", 8)):
        with Workspace(author=author) as own:
            for stumbles, doctor in enumerate(doctors):
                own.ratings.give(office.ids[doctor][0], offset - stumbles)
    result = run_study(office.location, "fluency")
    rows = table(result, "Fluency by doctor")
    assert [row["Listeners' rating (1 to 10)"] for row in rows] == [9, 8, 7, 6, 5, 4]
    assert rows[0]["False starts in 100 words"] == 0
    assert rows[5]["False starts in 100 words"] == pytest.approx(500 / 150)
    assert "rating rises as fluency rises" in result.finding


def test_no_form_of_a_graded_dictation_is_trained_on(office):
    office.fill(LEE, dictations=6)
    report = office.workspace.edits.current(office.ids[LEE][0]).report
    copies = [report.upper(), f"Valley Clinic, Main Street\n{report.replace('takes', 'took', 1)}\nSigned"]
    office.workspace.reports.add(
        ROE, [("copy", office.workspace.dictations.get(1).dictated_on, text) for text in copies]
    )
    lab = Lab(office.workspace, ())
    assert len(lab.reports) == 68 and len(lab.texts) == 60
    assert {text.doctor for text in lab.texts} == {LEE}


def test_the_latest_half_hour_is_graded_and_the_rest_is_training_text(office):
    for days_ago in range(12):
        office.dictation(LEE, seconds=600, days_ago=days_ago)
        office.dictation(ROE, seconds=10, days_ago=days_ago)
    lab = Lab(office.workspace, ())
    assert [item.id for item in lab.doctors[LEE]] == office.ids[LEE][2::-1]
    assert len(lab.doctors[ROE]) == 6 and len(lab.texts) == 9 + 6
    assert list(Lab(office.workspace, ["dr. lee"]).doctors) == [LEE]


class Watcher(Progress):
    def __init__(self, stop_in=None):
        self.seen, self._stop_in = [], stop_in

    def update(self, stage, done=0, total=None):
        self.seen.append((stage, done, total))
        if stage == self._stop_in and done > 1:
            raise Cancelled


def test_a_study_can_be_cancelled_and_is_kept_until_its_data_change(office):
    office.fill(LEE, dictations=6)
    stage = "Trying orders 2 to 6"
    with pytest.raises(Cancelled):
        run_study(office.location, "order", progress=Watcher(stage))
    assert office.workspace.evaluations.finding("order") is None

    def steps():
        run_study(office.location, "order", progress=(watcher := Watcher()))
        return [done / total for name, done, total in watcher.seen if name == stage]

    first = steps()
    assert first == sorted(first) and first[-1] == 1
    assert not steps()
    office.reports(LEE, 1)
    assert steps()


def test_wrong_names_are_refused(office):
    with pytest.raises(EarmarkError, match="no study named size"):
        run_study(office.location, "size")
    with pytest.raises(EarmarkError, match="no doctor named Nobody"):
        run_study(office.location, "order", ["Nobody"])
    with pytest.raises(EarmarkError, match=r"nowhere\.txt"):
        run_study(office.location, "text", other_text=[Path("nowhere.txt")])


def test_the_command_prints_and_exports(office, earmark, tmp_path):
    assert all(key in earmark("study").stdout for key in STUDIES)
    office.fill(LEE, ROE)
    done = earmark("study", "order", "fluency", "--json", "--out", tmp_path / "studies.html")
    assert done.returncode == 0, done.stderr
    assert [result["title"] for result in json.loads(done.stdout)["results"]] == ["Order", "Fluency"]
    assert "Gain against cost" in (tmp_path / "studies.html").read_text("utf-8")
