"""Whatever an office does with its files, nothing of one patient appears with another.

Each invented patient has a name, a record number, a report and a second of noise of their own. The noise says
whose a job is, and the rest must agree with it.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from engine.audio.recording import SAMPLE_RATE, Recording
from engine.office.deleting import delete_dictations
from engine.office.export.exporting import export_to_folder
from engine.office.export.formats import Format
from engine.office.export.tables import jobs_table
from engine.office.importing.batch import Batch
from engine.office.splitting import split_dictation
from engine.workspace.records import Job, Position, Snapshot
from engine.workspace.store import Workspace

FOLDERS = st.sampled_from(["inbox", "archive"])
CHOICE = st.integers(0, 99)


def surname(patient):
    return "Zq" + "".join("abcdefghij"[int(digit)] for digit in f"{patient:03}")


def number(patient):
    return f"77{patient:03}77"


def report(*patients):
    return "\n".join(f"{surname(patient)} is well." for patient in patients)


def sound(patient):
    noise = np.random.default_rng(patient).integers(-3000, 3000, SAMPLE_RATE)
    noise[0] = patient
    return noise.astype(np.int16)


class Office(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.workspace = Workspace(self.root / "workspace")
        self.patients = 0
        self.exported = {}

    def teardown(self):
        self.workspace.close()
        shutil.rmtree(self.root)

    def jobs(self):
        return [job for job, _ in self.workspace.worklist.names()]

    def pick(self, choice):
        jobs = self.jobs()
        return jobs[choice % len(jobs)]

    def heard_in(self, job):
        return Recording(self.workspace.dictations.audio(job)).samples()[::SAMPLE_RATE].tolist()

    def named_in(self, text):
        everyone = range(1, self.patients + 1)
        return {each for each in everyone if surname(each).lower() in text.lower() or number(each) in text}

    @rule(
        folder=FOLDERS,
        name=st.sampled_from(["DS1", "DS1", "ds1", "DS1-2", "pt={name}, Ann MRN{number}"]),
        suffix=st.sampled_from([".wav", ".wav", ".flac"]),
        count=st.integers(1, 2),
        with_report=st.booleans(),
    )
    def dictate_and_import(self, folder, name, suffix, count, with_report):
        patients = range(self.patients + 1, self.patients + 1 + count)
        self.patients += count
        stem = name.format(name=surname(patients[0]), number=number(patients[0]))
        (self.root / folder).mkdir(exist_ok=True)
        file = self.root / folder / f"{stem}{suffix}"
        soundfile.write(file, np.concatenate([sound(each) for each in patients]), SAMPLE_RATE)
        if with_report:
            file.with_name(f"{stem}.final.txt").write_text(report(*patients))
        self.import_again(folder)

    @rule(folder=FOLDERS)
    def import_again(self, folder):
        Batch(self.workspace, "Dr. Lee").run([self.root / folder])

    @precondition(jobs)
    @rule(choice=CHOICE)
    def transcribe(self, choice):
        patients = self.heard_in(job := self.pick(choice))
        self.workspace.dictations.update(job, Job(f"{surname(patients[0])}, Ann", number(patients[0])))
        self.workspace.edits.open(job).finish(Snapshot(b"", report(*patients), report(*patients)), Position())

    @precondition(jobs)
    @rule(choice=CHOICE)
    def split(self, choice):
        if len(patients := self.heard_in(job := self.pick(choice))) == 2:
            parts = (Snapshot(b"", report(each), report(each)) for each in patients)
            split_dictation(self.workspace, self.workspace.edits.open(job), 1.0, *parts)

    @precondition(jobs)
    @rule(choice=CHOICE, folder=FOLDERS, form=st.sampled_from([Format.BODY, Format.TRUTH, Format.TEXT]))
    def export(self, choice, folder, form):
        job = self.pick(choice)
        for file in export_to_folder(self.workspace, [job], form, self.root / folder, overwrite=True).files:
            assert self.named_in(file.name + file.read_text()) <= set(self.heard_in(job))
            assert self.exported.setdefault(file.name.lower(), job) == job

    @precondition(jobs)
    @rule(choice=CHOICE)
    def delete(self, choice):
        delete_dictations(self.workspace, [self.pick(choice)])

    @invariant()
    def each_job_holds_its_own_patients_alone(self):
        edits = self.workspace.edits
        for job in self.jobs():
            dictation = self.workspace.dictations.get(job)
            versions = [edits.version(version.id) for version in edits.history(job)]
            shown = dictation, jobs_table([dictation]), versions, self.workspace.team.finished_text(job)
            assert self.named_in(str(shown).replace(dictation.audio_fingerprint, "")) <= set(
                self.heard_in(job)
            )


TestOffice = Office.TestCase
TestOffice.settings = settings(max_examples=25, stateful_step_count=20)
