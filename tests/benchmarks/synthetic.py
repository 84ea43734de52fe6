"""Writes 15 synthetic dictations into the benchmarks' cache, with the habits that real doctors have.

    pip install piper-tts && python -m tests.benchmarks.synthetic [NAME...]

The texts are excerpts of ../shared/reports, so decode them with `held_out_model()`. Openings, sign-offs and
slips are model-written, and are in NAME.truth.txt but not in NAME.final.txt.
"""

import importlib
import random
import re
import sys
from dataclasses import dataclass

import numpy as np
import soundfile

from engine.files import built_once
from engine.lm.training import train
from engine.recognition.starter import starter_model_path
from tests.benchmarks.shared_data import CACHE, SHARED, Sample

spoken = importlib.import_module("spoken")

FOLDER = CACHE / "synthetic"
LEFT_OUT = FOLDER / "left-out.txt"
WORDS = 215  # Of one excerpt.


@dataclass(frozen=True)
class Doctor:
    specialty: str
    voice: str
    pitch: float
    length_scale: float
    habits: str
    next_item: str = "next number"
    rate: int = 16_000


LJ, JOHN, CORI = "en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"
DOCTORS = [
    Doctor("medicine", JOHN, 1.0, 0.68, "corrects fillers thanks", "next is"),
    Doctor("cardiology", LJ, 1.0, 0.71, "corrects periods ends"),
    Doctor("other", CORI, 1.0, 0.81, "repeats thanks opens", "next is"),
    Doctor("gastro", JOHN, 1.12, 0.61, "periods fillers"),
    Doctor("neurology", LJ, 0.86, 0.76, "corrects repeats thanks", "next is"),
    Doctor("other", JOHN, 0.92, 0.76, "periods ends", rate=8_000),
    Doctor("orthopedics", LJ, 0.92, 0.66, "corrects fillers", "next"),
    Doctor("radiology", JOHN, 1.06, 0.57, "periods thanks"),
    Doctor("medicine", LJ, 1.08, 0.8, "repeats fillers", "next is"),
    Doctor("other", JOHN, 0.96, 0.65, "corrects opens thanks"),
    Doctor("cardiology", CORI, 0.88, 0.77, "corrects fillers"),
    Doctor("other", LJ, 0.8, 0.69, "repeats periods", "next is", rate=8_000),
    Doctor("gastro", LJ, 0.96, 0.76, "fillers ends thanks", "next is"),
    Doctor("medicine", JOHN, 1.2, 0.67, "corrects repeats"),
    Doctor("other", JOHN, 1.0, 0.61, "fillers", "next is", rate=8_000),
]

HEADING = re.compile(r"[A-Z][A-Z /&,-]{2,}:\s*")
ITEM = re.compile(r"(\d+)\. ")
SENTENCE_END = re.compile(r"(?<=[a-z\d%A-Z]\.)(?<!Dr\.)(?<!M[rs]\.)(?<!Mrs\.) +(?=[A-Z])")
# What `spoken.say` would read as nobody does: dates, sutures, ratios of units, placeholders, Roman numbers.
UNSAYABLE = re.compile(
    r"""[][_*"()<>=@]|\d/\d+/|\b\d\d?/\d|\d-0\b|\d:\d|\D/|/\D|[a-z]\.\d|\d'?s\b|\d L\b|\b(?:St|No)\."""
    r"|\b(?:x\d*|X+|Y+|Z|XYZ|ABCD?|II+|IX|VI+|XII)\b"
)
DOSE = re.compile(r"\d (?:mg|mcg|mEq|units|mL)\b")
ACRONYM = re.compile(r"[A-Z]{2,5}s?")
SAID_AS_WORDS = {
    "CABG": "cabbage", "GERD": "gurd", "CPAP": "see-pap", "PACU": "pack-you", "NSAID": "en-said",
    "NSAIDs": "en-saids", "PICC": "pick", "PEG": "peg", "PET": "pet", "CAT": "cat", "AIDS": "aids",
    "PERRLA": "perla", "FLAIR": "flair", "STIR": "stir", "TIMI": "timmy", "LIMA": "leema", "STEMI": "stemmy",
    "ECOG": "ee-cog",
}  # fmt: skip
NUMBERS = "two three four five six eight ten fifteen twenty thirty forty fifty sixty eighty".split()
OPPOSITES = {"left": "right", "upper": "lower", "increased": "decreased", "positive": "negative"}
OPPOSITES |= {other: one for one, other in OPPOSITES.items()}
CUES = {"sorry": 47, "make that": 46, "excuse me": 38, "strike that": 12, "scratch that": 3, "correction": 1}
OPENINGS = ["This is doctor Whitfield dictating a clinic note.", "doctor Moreno dictating a consultation."]


def samples():
    return [Sample(path) for path in sorted(FOLDER.glob("*.flac"))]


def held_out_model():
    """The reports' 4-gram without the reports that were dictated here, or their near copies."""
    left_out = LEFT_OUT.read_text("utf-8").split()
    kept = [path for path in reports() if path.name not in left_out]
    return built_once(
        "held-out.elm", [starter_model_path(), LEFT_OUT], lambda path: train(kept).save(path), version=1
    )


def reports(specialty="*"):
    return sorted((SHARED / "reports").glob(f"{specialty}/*.txt"))


def sayable(line):
    """(label, sentences) of a report's line. The label is its heading or item number, as written."""
    if line.isupper() and HEADING.fullmatch(heading := line.rstrip(": ") + ":"):
        return heading, []
    label = match[0] if (match := ITEM.match(line) or HEADING.match(line)) else ""
    return label, [
        sentence
        for sentence in SENTENCE_END.split(line[len(label) :].strip())
        if sentence and not UNSAYABLE.search(sentence) and "." not in spoken.say(sentence)[:-1]
        if not sentence.isupper() and not HEADING.search(sentence)
    ]


def richness(text):
    acronyms = set(re.findall(rf"\b{ACRONYM.pattern}\b", HEADING.sub("", text)))
    items = len(re.findall(r"^\d+\. ", text, re.MULTILINE))
    return 2 * min(len(DOSE.findall(text)), 8) + min(len(acronyms), 8) + min(items, 7)


def written(lines):
    return "".join(f"{label.strip()} {' '.join(sentences)}".strip() + "\n" for label, sentences in lines)


def excerpt(report):
    """The richest run of about WORDS words that starts at a heading, with its list items numbered afresh."""
    raw = report.read_text("utf-8").splitlines()
    lines = [
        (label, said) for line in raw for label, said in [sayable(line)] if said or (label and line.isupper())
    ]
    runs = [[]]
    for start in (at for at, (label, _) in enumerate(lines) if HEADING.match(label)):
        run, words, item = [], 0, 0
        for label, sentences in lines[start:]:
            item = 1 if label == "1. " else item + 1 if ITEM.match(label) else 0
            run.append((f"{item}. " if item else label, []))
            for sentence in sentences:
                if words < WORDS:
                    run[-1][1].append(sentence)
                    words += len(sentence.split())
            if words >= WORDS:
                runs.append(run)
                break
    return max(runs, key=lambda run: richness(written(run)))


def eight_grams(text):
    words = re.findall(r"\w+", text.lower())
    return set(zip(*(words[at:] for at in range(8)), strict=False))


def with_slip(tokens, rng):
    """The sentence with a wrong number or side said first and then corrected, or None if it has neither."""
    places = [
        at
        for at, token in enumerate(tokens[:-1])
        if token in OPPOSITES or (token in NUMBERS and tokens[at + 1].endswith(("grams", "meters", "days")))
        if at and tokens[at - 1] not in (*NUMBERS, "hundred", "point", "one", "seventy", "ninety", "to")
    ]
    if not places:
        return None
    at = rng.choice(places)
    wrong = OPPOSITES.get(tokens[at]) or rng.choice([other for other in NUMBERS if other != tokens[at]])
    cue = rng.choices(list(CUES), list(CUES.values()))[0]
    return [*tokens[:at], wrong, *tokens[at + 1 : at + rng.randint(1, 2)], "~", cue, "~", *tokens[at:]]


def sentence_tokens(sentence, doctor, rng):
    """Words in their written case; "~" and punctuation marks are pauses."""
    text = " ".join(spoken.say(sentence))
    text = re.sub(r"(?<!point )(?<!ty )\b(one \w*(?:gram|meter|liter))s\b", r"\1", text)
    if rng.random() < 0.7:  # "One forty over ninety".
        text = re.sub(r"(?<!thousand )\b(one|two|three) hundred (?=\w+(?:ty|teen)\b)", r"\1 ", text)
    punctuates, tokens = "periods" in doctor.habits, []
    for token in text.split():
        if token in spoken.MARKS:
            says = punctuates and rng.random() < (0.4 if token == "." else 0.04)
            tokens += [spoken.MARKS[token], token] if says else [token]
        elif (
            token in ("the", "and", "with", "is", "was")
            and "repeats" in doctor.habits
            and rng.random() < 0.06
        ):
            tokens += [token, "~", token]
        elif (
            token in ("the", "and", "with", "of", "on") and "fillers" in doctor.habits and rng.random() < 0.15
        ):
            tokens += [token, "~", rng.choice(["uh", "um"]), "~"]
        else:
            tokens.append(token)
    return tokens


def dictated(lines, doctor, rng):
    """The tokens of each stretch that is said in one breath."""
    said = [spoken.say(rng.choice(OPENINGS))] if "opens" in doctor.habits else []
    for label, sentences in lines:
        if item := ITEM.match(label):
            counts = item[1] == "1" or rng.random() < 0.15
            lead = ["number", *spoken.say(item[1]), "~"] if counts else [doctor.next_item]
        else:
            words = [word if word == "HEENT" else word.lower() for word in spoken.say(label)]
            lead = ["new paragraph", "~"] * ("periods" in doctor.habits and rng.random() < 0.4) + words
        parts = [sentence_tokens(sentence, doctor, rng) for sentence in sentences] or [[]]
        said += [lead + parts[0], *parts[1:]]
    if "corrects" in doctor.habits:
        slips = [(at, slip) for at, tokens in enumerate(said) if (slip := with_slip(tokens, rng))]
        for at, slip in rng.sample(slips, min(len(slips), rng.randint(1, 2))):
            said[at] = slip
    endings = {"ends": "end of dictation", "thanks": "thank you"}
    return said + [[words] for habit, words in endings.items() if habit in doctor.habits]


def truth_of(tokens):
    return " ".join(token.lower() for token in tokens if token not in (*spoken.MARKS, "~"))


def pronounced(tokens):
    def one(token):
        if token in SAID_AS_WORDS:
            return SAID_AS_WORDS[token]
        if ACRONYM.fullmatch(token):
            return "-".join(token.rstrip("s")).replace("A", "eigh") + "'s" * token.endswith("s")
        return "," if token in (*spoken.MARKS, "~") else token

    text = " ".join(map(one, tokens)).replace("A one c", "eigh one C")
    return re.sub(r"( ,)+", ",", text).strip(", ") + "."


def in_a_room(sound, rate, rng):
    """With a reverberation time of 0.2 to 0.5 s, and pink noise 20 to 35 dB below the speech."""
    times = np.arange(rate // 2) / rate
    response = rng.normal(size=len(times)) * 10 ** (-3 * times / rng.uniform(0.2, 0.5)) * (times > 0.004)
    response *= 10 ** (-rng.uniform(8, 16) / 20) / np.linalg.norm(response)
    response[0] = 1
    size = 1 << (len(sound) + len(times)).bit_length()
    sound = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response, size))[: len(sound)]
    slope = np.maximum(np.fft.rfftfreq(size, 1 / rate), 80) ** -0.5
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=size)) * slope)[: len(sound)]
    sound += noise * sound.std() / noise.std() * 10 ** (-rng.uniform(20, 35) / 20)
    return sound * rng.uniform(0.3, 0.8) / np.abs(sound).max()


def record(said, doctor, rng):
    from tests.speech.synthesize import speak  # Reading the set needs no Piper.

    sounds = [np.zeros(doctor.rate // 2)]
    for tokens in said:
        pace = doctor.length_scale * rng.uniform(0.92, 1.08)
        sound = speak(doctor.voice, pronounced(tokens), doctor.rate, length_scale=pace, pitch=doctor.pitch)
        pause = min(rng.lognormal(-1.4, 0.9), 3)
        sounds += [sound * rng.uniform(0.7, 1), np.zeros(int(pause * doctor.rate))]
    return in_a_room(np.concatenate(sounds), doctor.rate, rng)


def write_texts():
    """Gives (name, doctor, tokens said) of each dictation."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    dictations, taken = [], []
    for number, doctor in enumerate(DOCTORS, 1):
        rng, name = random.Random(number), f"synthetic-{number:02}-{doctor.specialty}"
        fresh = [
            lines
            for lines in map(excerpt, rng.sample(reports(doctor.specialty), 60))
            if not any(eight_grams(written(lines)) & other for other in taken)
        ]
        lines = max(fresh, key=lambda lines: richness(written(lines)))
        taken.append(eight_grams(written(lines)))
        said = dictated(lines, doctor, rng)
        (FOLDER / f"{name}.final.txt").write_text(written(lines), "utf-8")
        (FOLDER / f"{name}.truth.txt").write_text("".join(truth_of(one) + "\n" for one in said), "utf-8")
        dictations.append((name, doctor, said))
    grams = ((path.name, eight_grams(path.read_text("utf-8"))) for path in reports())
    copies = [name for name, own in grams if any(len(own & other) > 0.05 * len(other) for other in taken)]
    LEFT_OUT.write_text("\n".join(copies), "utf-8")
    return dictations


if __name__ == "__main__":
    for seed, (name, doctor, said) in enumerate(write_texts()):
        if name in (sys.argv[1:] or [name]):
            sound = record(said, doctor, np.random.default_rng(seed))
            soundfile.write(FOLDER / f"{name}.flac", sound, doctor.rate)
            print(f"{name}: {len(sound) / doctor.rate:.0f} s", flush=True)
