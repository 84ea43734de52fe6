"""Each finding against its tables, over random tables.

The judges read only what a supervisor sees: the cells as they are shown, and the words of the finding.
"""

import math
import random
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.evaluation.results import Column, Table
from engine.evaluation.statistics import Difference
from engine.evaluation.studies import classes, errors, fluency, order, predictors, training_text, vocabulary
from engine.evaluation.studies.columns import DOCTOR, WER
from engine.evaluation.studies.verdicts import Contrast, Correlation, contrast_lines, contrast_table

seeded = settings(max_examples=100, deadline=None, derandomize=True)
CHANCE = st.integers(0, 2**32).map(random.Random)
NOTHING = "nothing to change."


def seen(table):
    return [dict(zip((column.name for column in table.columns), row, strict=True)) for row in table.shown()]


def number(cell):
    return None if cell == "–" else float(cell.replace(",", "").rstrip("%"))


def random_tests(chance, questions):
    def difference():
        gain = chance.choice([-1, 1]) * chance.uniform(0.0002, 0.05)
        return Difference(gain, p=chance.choice([None, 0.001, 0.002, 0.011, 0.03, 0.2, 0.9]))

    return contrast_table(
        [
            Contrast(question, this, against, difference())
            for question, (these, against) in questions.items()
            for this in these
        ]
    )


def shown_gains(tests, question):
    """The gains that the p column puts beyond chance, by name."""
    tested = [row for row in seen(tests) if row["Question"] == question and row["p"] != "–"]
    return {
        row["This"]: number(row["Accuracy gained"]) for row in tested if number(row["p"]) * len(tested) < 0.05
    }


def gained(tests, question):
    return {name: gain for name, gain in shown_gains(tests, question).items() if gain > 0}


@seeded
@given(CHANCE, st.integers(1, 7))
def test_a_difference_is_claimed_only_as_the_table_shows_it(chance, count):
    tests = random_tests(chance, {"Ask": ([f"way {letter}" for letter in "ABCDEFG"[:count]], "the usual")})
    (line,), clear = contrast_lines(tests), shown_gains(tests, "Ask")
    assert {row["This"] for row in seen(tests) if row["Beyond chance"] == "yes"} == set(clear)
    claims = re.findall(r"accuracy is ([\d.]+) points (higher|lower) with (way \w) than with the usual", line)
    assert len(claims) == line.count("points") == min(2, len(clear))
    for points, way, name in claims:
        assert clear[name] == float(points) * (1 if way == "higher" else -1)
    for names in re.findall(r"cannot tell accuracy with ([^;]*) from that", line):
        assert not set(re.findall(r"way \w", names)) & set(clear)
    for some, of in re.findall(r"(\d) of the (\d) choices tried differ", line):
        assert (int(some), int(of)) == (len(clear), count)


@seeded
@given(CHANCE, st.integers(1, 12), st.booleans())
def test_order_agrees_with_its_tables(chance, count, obedient):
    def doctor():
        base = chance.choice([40, 60, 74.96, 80, 89.97, 120, 200])
        falls = base < 74 if obedient else chance.random() < 0.5
        shares = [0.8, 0.9504] if falls else [0.96, 1.1]
        return {2: 2 * base, 3: base, **{n: base * chance.choice(shares) for n in (4, 5, 6)}}

    rule = order.rule_table("Katz", {f"Dr. {at}": doctor() for at in range(count)})
    others = [f"the {n}-word model" for n in (2, 3, 5, 6)]
    tests = random_tests(chance, {"Longest phrase": (others, "the 4-word model")})
    told = order.conclude(tests, {"Katz": rule})

    sentence = told.lines[-1]
    rows = [(number(row["3-word model"]), number(list(row.values())[-2]) >= 5) for row in seen(rule)]
    low, high = [gain for at, gain in rows if at < 75], [gain for at, gain in rows if at >= 90]
    for side, where in ((low, "a perplexity under 75"), (high, "a perplexity of 90 or more")):
        counted = re.search(rf"for (\d+) of (\d+) doctors? with {where}", sentence)
        assert counted.groups() == (str(sum(side)), str(len(side))) if side else f"has {where}" in sentence
    agreed = all(low) and not any(high)
    assert ("holds" in sentence) == (agreed and math.comb(len(low + high), len(low)) > 20)
    assert ("fails" in sentence) == (not agreed) == any("disagrees" in row for row in rule.rows)

    if better := gained(tests, "Longest phrase"):
        advised = re.search(r"to (\d) words", told.next_step)[1]
        assert better[f"the {advised}-word model"] == max(better.values())
    else:
        assert told.next_step.startswith(NOTHING)


def random_points(chance):
    rows = []
    for group in (predictors.UNCUT, predictors.CUT, predictors.DOCTORS):
        slopes = [(chance.choice([-1, 1]), chance.choice([0.01, 0.3, 1, 1, 3])) for _ in predictors.MEASURES]
        slopes[2] = slopes[2] if chance.random() < 0.8 else (0, 0)
        for at in range(chance.randint(1, 14)):
            wer = chance.random()
            rows.append(
                (group, str(at), *(slope * wer + chance.gauss(0, noise) for slope, noise in slopes), wer)
            )
    return Table("", [Column("Among"), Column("Model or doctor"), *predictors.MEASURES, WER], rows)


@settings(seeded, max_examples=60)
@given(CHANCE)
def test_predictors_agree_with_their_table(chance):
    table = predictors.correlation_table(random_points(chance))
    told = predictors.conclude(table)
    for line in told.lines:
        group, sentence = line.split(": ")
        rows = {f"the {row['Measure'].lower()}": row for row in seen(table) if row["Among"] == group}
        strengths = {
            name: [number(cell) for column, cell in row.items() if column.endswith("correlation")]
            for name, row in rows.items()
        }
        named = {}
        for way, names in re.findall(r"(rises|falls) with (.*?)(?=, and falls|;)", sentence):
            named |= dict.fromkeys(re.split(", | and ", names), 1 if way == "rises" else -1)
        assert set(named) == {name for name, row in rows.items() if row["Beyond chance"] == "yes"}
        for name, sign in named.items():
            assert number(rows[name]["p times the number of tests"]) <= 0.05
            assert all(sign * value >= 0 for value in strengths[name])
        if best := re.search(r"; (.*) predicts it best", sentence):
            own = strengths.pop(best[1])
            assert best[1] in named and number(list(rows[best[1]].values())[-1]) <= 0.05
            assert all((np.abs(own) > np.abs(other)).all() for other in strengths.values())
    useful = {
        row["Measure"]
        for row in seen(table)
        if (row["Among"], row["Beyond chance"], row["Kendall correlation"][0]) == ("All models", "yes", "+")
    }
    assert ("“Perplexity”" in told.next_step) == ("Perplexity" in useful)
    assert ("“Unknown words”" in told.next_step) == ("Unknown word rate" in useful)


def test_a_far_better_predictor_is_named():
    chance = random.Random(1)
    rows = [
        (predictors.UNCUT, "", *(wer + chance.gauss(0, noise) for noise in (9, 9, 0.1, 9, 9)), wer)
        for wer in range(20)
    ]
    table = predictors.correlation_table(Table("", random_points(chance).columns, rows))
    assert predictors.conclude(table).lines[0].endswith("the unknown word rate predicts it best.")


def test_one_of_two_equal_predictors_leads_one_time_in_twenty():
    chance, leads = np.random.default_rng(1), 0
    for _ in range(1000):
        wer = chance.normal(size=20)
        links = np.corrcoef([wer, wer + chance.normal(size=20), wer + chance.normal(size=20)])
        leads += predictors.williams_p(links[0, 1], links[0, 2], links[1, 2], 20) < 0.05
    assert leads / 1000 == pytest.approx(0.05, abs=0.02)


@seeded
@given(CHANCE)
def test_text_is_advised_only_where_it_gained(chance):
    questions = {name: (["this"], "that") for name in ("Style", "Adding other text", "Specialty", "Recency")}
    tests = random_tests(chance, {"Size": (["a little", "half"], "all"), **questions})
    step = training_text.next_step(tests)
    due = {
        "Import finished reports": shown_gains(tests, "Size").get("half", 0) < 0,
        "add the other text": bool(gained(tests, "Adding other text")),
        "own text": bool(gained(tests, "Specialty")),
        "every few months": bool(gained(tests, "Recency")),
    }
    assert {words: words in step for words in due} == due
    assert step.startswith(NOTHING) != any(due.values())


@seeded
@given(CHANCE)
def test_a_smaller_model_is_advised_only_where_it_gained(chance):
    choices = {
        "Vocabulary size": chance.sample(list(vocabulary.SIZES), 2),
        "Cutoffs": chance.sample(list(vocabulary.CUTOFFS), 2),
        "Word forms": ["text as written"],
    }
    tests = random_tests(chance, {question: (these, "all") for question, these in choices.items()})
    step, better = vocabulary.next_step(tests), {name for each in choices for name in gained(tests, each)}
    if size := re.search(r"“Vocabulary” to ([\d,]+)", step):
        assert f"the commonest {size[1]} words" in better
    elif cut := re.search(r"“Cutoffs” to (\d) and (\d)", step):
        assert f"pairs seen {int(cut[1]) + 1}+ times and triples {int(cut[2]) + 1}+" in better
    elif "already split" in step:
        assert "text as written" in better
    else:
        assert step.startswith(NOTHING) and not better


@seeded
@given(CHANCE, st.integers(1, 2))
def test_classes_agree_with_their_tables(chance, count):
    texts = [classes.SAME, classes.OTHER][:count]
    rows = [(text, model, chance.random()) for text in (classes.CLOSED, *texts) for model in classes.LEVELS]
    figures = Table("", [classes.TEXT, classes.MODEL, classes.COVERAGE], rows)
    tests = random_tests(
        chance, dict.fromkeys(texts, (["words and classes", "nouns as a class"], "words alone"))
    )
    told = classes.conclude(figures, tests)
    cells = {(text.lower(), model.lower()): share for text, model, share in figures.shown()}
    claims = re.findall(
        r"of ([a-z' ]+) is (\S+%) with ([a-z ]+), and (\S+%) with ([a-z ]+)", told.lines[count]
    )
    assert len(claims) == count
    for text, first, model, second, other in claims:
        assert (cells[text, model], cells[text, other]) == (first, second)
    assert told.next_step.startswith(NOTHING) != any(
        "words and classes" in gained(tests, each) for each in texts
    )


@seeded
@given(CHANCE, st.integers(1, 9))
def test_fluency_agrees_with_its_tables(chance, count):
    meters = [chance.uniform(6, 10) for _ in range(count)]
    rows = [(f"Dr{at}", meter, chance.randint(0, 1)) for at, meter in enumerate(meters)]
    by_doctor = Table("", [DOCTOR, fluency.METER, fluency.RATED], rows)
    links = {
        (name, "fluency"): Correlation.of(meters, [slope * each + chance.gauss(0, 0.5) for each in meters])
        for name, slope in (("gain", 2), ("loss", -2), ("noise", 0))
    }
    table = fluency.link_table(links)
    told = fluency.conclude(by_doctor, table)
    finding, shown = " ".join(told.lines), {name: float(meter) for name, meter, _ in by_doctor.shown()}
    ends = [(float(meter), name) for meter, name in re.findall(r"([\d.]+) for (Dr\d)", finding)]
    assert all(shown[name] == meter for meter, name in ends)
    assert (ends[0][0], ends[-1][0]) == (min(shown.values()), max(shown.values()))
    claims = re.findall(r"(\w+) (rises|falls) as fluency rises \(Kendall correlation (\S+)\)", finding)
    assert [(name.lower(), tau) for name, _, tau in claims] == [
        (row["This"], row["Kendall correlation"]) for row in seen(table) if row["Beyond chance"] == "yes"
    ]
    assert all((way == "rises") == (float(tau) > 0) for _, way, tau in claims)
    assert told.next_step.startswith(NOTHING) == (ends[0][0] >= 7)
    assert all(name == ends[0][1] for name in re.findall(r"Dr\d", told.next_step))


SWAPS = [
    ("two", "to"),
    ("zorvexa", "sorvexa"),
    ("quelmid", "kelmit"),
    ("um", "a"),
    ("no", ""),
    ("lungs", "lung"),
]


@seeded
@given(CHANCE)
def test_errors_agree_with_their_tables(chance):
    groups = {name: errors.Tally() for name in ("All words", "Common words", "Rare words")}
    for tally in groups.values():
        tally.add(words := chance.randint(1, 200), chance.randint(0, words), chance.randint(0, words))
    confusions = {
        doctor: Counter(
            {
                errors.Confusion(tuple(said.split()), tuple(drafted.split())): chance.randint(1, 4)
                for said, drafted in chance.sample(SWAPS, chance.randint(0, 4))
            }
        )
        for doctor in ("Lee", "Roe")
    }
    to_add, commonest, _, kinds = errors.confusion_tables(confusions, dict.fromkeys(confusions, ()))
    told = errors.conclude(by_group := errors.group_table(groups), kinds, commonest, to_add)
    finding, rates = " ".join(told.lines), {row["Group"].lower(): row for row in seen(by_group)}

    figures = re.findall(r"([\d.]+%) for (\w+ words)( if their endings)?", finding)
    for rate, group, roots in figures:
        assert rates[group]["Word error rate" + ", ignoring endings" * bool(roots)] == rate
    shares = re.findall(r"Homophones.* are ([\d.]+%) of the errors", finding)
    assert all(["Homophone", share] in [row[::2] for row in kinds.shown()] for share in shares)
    assert finding.count("%") == len(figures) + len(shares)
    swaps = {
        (said, drafted): int(times)
        for said, drafted, times, kind in commonest.shown()
        if "Filler" not in kind and drafted != "(nothing)"
    }
    for said, drafted, times in re.findall(r"“(\w+)” was drafted as “(\w+)” (\d+) times", finding):
        assert swaps[said, drafted] == int(times) == max(swaps.values())
    missed = {(row["Word"], row["Doctor"]): int(row["Times"]) for row in seen(to_add)}
    if step := re.search(r"select “(\w+)”, which was missed (\d+) times for (\w+)", told.next_step):
        assert missed[step[1], step[3]] == int(step[2]) == max(missed.values()) > 1
    else:
        assert told.next_step.startswith(NOTHING) and max(missed.values(), default=0) < 2
