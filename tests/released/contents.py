"""What a workspace holds, read as the product reads it, in the plain values of `expected.json`.

When a name changes, change it here. What each function returns stays as it is.
"""

import hashlib

from engine.acoustic.emissions import Emissions
from engine.document.serialization import loads
from engine.document.truth import TruthBuilder
from engine.document.unresolved_items import blanks
from engine.evaluation.comparison.jobs import kept_finding
from engine.evaluation.scoring import Transcript
from engine.lm.corpus import gather_documents
from engine.lm.loading import load_model
from engine.lm.measures import evaluate_text
from engine.lm.texts import TextForm, TrainingText
from engine.office.models.choice import added_sources, decoding_config, model_file
from engine.office.settings import logo, office_settings
from engine.office.style import house_style_text
from engine.workspace.originals import originals_of
from engine.workspace.snippets import OFFICE, SnippetKind
from engine.workspace.worklist import Listing

_SENTENCE = "the patient denies chest pain and takes metoprolol daily"


def jobs(workspace):
    names = "id name doctor status duration dictated_on model problem needs_draft audio_fingerprint"
    return [
        _values(each, names)
        | _values(each.job, "patient record_number service_date work_type due priority")
        | _values(each.hands, "assignee asked answered")
        | _values(workspace.edits.open(each.id).position, "cursor seconds")
        | {"audio": _digest(workspace.dictations.audio(each.id))}
        for each in _dictations(workspace)
    ]


def drafts(workspace):
    return {
        stored.dictation_id: {"model": stored.model, "words": _words(stored.draft.words)}
        for each in _dictations(workspace)
        if (stored := workspace.drafts.latest(each.id))
    }


def versions(workspace):
    return {
        each.id: [
            _values(version, "id author saved_at kind") | _snapshot(workspace.edits.version(version.id))
            for version in workspace.edits.history(each.id)
        ]
        for each in _dictations(workspace)
    }


def current_texts(workspace):
    return {
        each.id: _values(snapshot, "report truth")
        for each in _dictations(workspace)
        if (snapshot := workspace.edits.current(each.id))
    }


def reports(workspace):
    return [
        _values(report, "id doctor name written_on dictation_id") | {"text": _digest(report.text.encode())}
        for report in workspace.reports.search(None, "")
    ]


def referrals(workspace):
    names = "dictation_id kind author sent_at question supervisor returned_at comment seen"
    return [
        _values(each, names) | {"texts": workspace.team.texts(each.id)}
        for each in (*workspace.team.waiting(), *workspace.team.returned())
    ]


def pay(workspace):
    work = "reports characters seconds"
    return {
        "per day": [
            _values(each, "day author") | _values(each.work, work)
            for each in workspace.productivity.per_day()
        ],
        "per report": [
            _values(each, "day author dictation_id name doctor") | _values(each.work, work)
            for each in workspace.productivity.per_report()
        ],
    }


def ratings(workspace):
    return {
        doctor: {job: sorted(scores) for job, scores in rated.items()}
        for doctor, rated in workspace.ratings.by_doctor().items()
    }


def word_lists(workspace):
    return {doctor or "office": _terms(workspace.words.terms(doctor)) for doctor in _owners(workspace)}


def models(workspace):
    return {
        "defaults": {doctor or "office": name for doctor, name in workspace.models.defaults().items()},
        "language": [
            _values(each, "name created_at") | _model(model_file(workspace, each.name))
            for each in workspace.models.all()
        ],
        "speech": [_values(each, "name version size") for each in added_sources(workspace).values()],
    }


def profiles(workspace):
    return {
        doctor or "office": [
            _values(each, "part won automatic rolled_back made_at dictation_ids")
            | _values(each.trial, "minutes dictations words before after")
            for each in workspace.profiles.history(doctor)
        ]
        for doctor in _owners(workspace)
    }


def setups(workspace):
    """What each doctor's next dictation is drafted with."""
    found = {}
    for doctor in workspace.doctors.names():
        config = decoding_config(workspace, doctor=doctor)
        habits, voice = config.speaker, config.acoustic_config.voice
        found[doctor] = {
            "models": [_model(file) for file in config.models],
            "learned terms": _terms(habits.terms),
            "habits": _values(habits, "mishearings rates model_weight word_bonus")
            | {"sureness": habits.confidence_bias, "voiced": config.voiced},
            "voice": voice and _arrays(voice.changes),
        }
    return found


def emissions(workspace):
    found = {}
    for each in _dictations(workspace):
        if stored := workspace.emissions.latest(each.audio_fingerprint):
            decoded = Emissions.from_bytes(stored)
            text = "".join(decoded.tokens[token] for token in decoded.best_path() if token >= 0)
            found[each.id] = {"frames": len(decoded), "heard": text}
    return found


def results(workspace, keys):
    """`keys` name what each result was computed from, by slot and job."""
    found = {}
    for slot, by_job in keys.items():
        kept = workspace.evaluations.kept(slot, {int(job): key for job, key in by_job.items()})
        for job, stored in kept.items():
            made = Transcript.from_bytes(stored)
            counts = _values(made.score.counts, "hits substitutions deletions insertions")
            found[f"{job} {slot}"] = counts | {"words": " ".join(made.words)}
    return found


def study(workspace):
    result = kept_finding(workspace, "errors")
    tables = {table.title: table.rows for table in result.tables}
    return _values(result, "title finding notes made") | {"tables": tables}


def settings(workspace):
    names = "letterhead signature paper watched_folder name_pattern routine_hours stat_hours"
    return _values(office_settings(workspace), names) | {
        "logo": _digest(logo(workspace)),
        "house style": house_style_text(workspace),
        "templates": {each.name: each.text for each in workspace.snippets.of(SnippetKind.NORMAL, OFFICE)},
        "abbreviations": {
            each.name: each.text for each in workspace.snippets.of(SnippetKind.ABBREVIATION, OFFICE)
        },
    }


def watched_files(workspace):
    watched = workspace.watched_files
    return {file: [stamp, watched.dictation(file)] for file, stamp in watched.stamps().items()}


def originals(workspace):
    return {
        each.id: [{"audio": _digest(original.audio), "texts": original.texts} for original in kept]
        for each in _dictations(workspace)
        if (kept := originals_of(workspace.database, each.id))
    }


def log(workspace):
    """Oldest first."""
    return [
        f"{entry.at.timestamp():.0f} {entry.author} {entry.action} {entry.dictation_id} {entry.detail}"
        for entry in reversed(workspace.log.entries())
    ]


PARTS = (
    jobs,
    drafts,
    versions,
    current_texts,
    reports,
    referrals,
    pay,
    ratings,
    word_lists,
    models,
    profiles,
    setups,
    emissions,
    study,
    settings,
    watched_files,
    originals,
)


def _dictations(workspace):
    page = workspace.worklist.page(workspace.worklist.ids(Listing()))
    return [page[number] for number in sorted(page)]


def _owners(workspace):
    return [None, *workspace.doctors.names()]


def _values(thing, names):
    return {name: getattr(thing, name) for name in names.split()}


def _digest(data):
    return hashlib.sha256(data).hexdigest()


def _terms(terms):
    return {term.text: term.sounds_like for term in terms}


def _words(words):
    return " | ".join(f"{each.text} {each.start:.2f}-{each.end:.2f} {each.confidence:.2f}" for each in words)


def _snapshot(snapshot):
    found = _values(snapshot, "report truth truth_kind")
    if snapshot.state:
        document = loads(snapshot.state)
        found["document"] = _values(document.state, "model complete heard") | {
            "text": document.text,
            "truth": _words(TruthBuilder(document).truth.words),
            "checked": TruthBuilder(document).checked,
            "blanks": [_values(blank, "start end time") for blank in blanks(document)],
        }
    return found


def _model(file):
    model = load_model(file)
    measures = evaluate_text(model, gather_documents([TrainingText(_SENTENCE, TextForm.TOKENS)], False))
    return {"order": model.order, "words": len(model.words), "log10": round(measures.log10, 2)}


def _arrays(arrays):
    content = b"".join(
        f"{name}{array.shape}".encode() + array.tobytes() for name, array in sorted(arrays.items())
    )
    return {"arrays": len(arrays), "content": _digest(content)}
