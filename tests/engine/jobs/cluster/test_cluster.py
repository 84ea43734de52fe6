import json
import os
import shutil
import socket
import subprocess
from collections import Counter

import dask
import psutil
import pytest
import soundfile
from distributed import Client, LocalCluster

from engine.acoustic.config import BUILT_IN
from engine.acoustic.installation import CTC
from engine.acoustic.model import require_speech_model
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.draft import Term
from engine.errors import EarmarkError
from engine.evaluation.comparison.jobs import compare_models
from engine.evaluation.comparison.outcome import ComparisonRequest
from engine.jobs import cluster as remote
from engine.jobs.workers import workers_at
from engine.lm.loading import load_model
from engine.office.transcription import draft_dictation, draft_dictations, prepare_second_pass
from engine.recognition.starter import starter_model_path
from engine.workspace.drafts import Drafts
from engine.workspace.store import Workspace
from tests.conftest import ROOT
from tests.tiny_models import save_babble


def kill_a_busy_worker(address):
    """On a quick machine its tasks may be done already. Their drafts, not yet fetched, die with it."""
    with Client(address) as client:
        pids, running, held = client.run(os.getpid), client.processing(), client.has_what()
    work = {worker: len(running[worker]) + len(held[worker]) for worker in pids}
    assert max(work.values())
    psutil.Process(pids[max(work, key=work.get)]).kill()


def test_with_a_worker_killed_every_dictation_is_drafted_once_and_as_it_is_here(cluster, office, monkeypatch):
    workspace, ids = (
        office.workspace,
        office.dictate(count=8, length=30) + office.dictate("Kim", 8, length=30),
    )
    office.train("drugs")
    workspace.words.add([Term("Zarvex")], "Kim")
    stored, add = Counter(), Drafts.add
    monkeypatch.setattr(
        Drafts, "add", lambda self, job, *rest: stored.update([job.id]) or add(self, job, *rest)
    )
    with workers_at(cluster.address) as workers:
        outcomes = draft_dictations(workspace, ids, workers)
        drafts = [next(outcomes)]
        kill_a_busy_worker(cluster.address)
        drafts += outcomes
    assert stored == Counter(ids) and [draft.dictation_id for draft in drafts] == ids
    for at in (0, -1):
        assert drafts[at] == draft_dictation(workspace.location, ids[at])
    assert "zorvex" in drafts[0].draft.text and b"rvex" not in cluster.written()


def test_a_comparison_there_is_the_comparison_here(cluster, office, monkeypatch):
    office.dictate(count=3)
    office.train("drugs")
    there = compare_models(None, ComparisonRequest(), cluster.address)
    monkeypatch.setattr("engine.evaluation.dataset.RESULTS_VERSION", "so that nothing is reused")
    here = compare_models(None, ComparisonRequest())
    assert there.computed == here.computed == 9
    for name, cell in here.verdicts[0].cells.items():
        assert [grade.wrong for grade in cell.scores] == [
            g.wrong for g in there.verdicts[0].cells[name].scores
        ]


@pytest.mark.speech
def test_transcribe_sends_audio_and_goes_on_past_a_bad_file(cluster, earmark, tmp_path):
    good, bad = save_babble(tmp_path / "jane-doe.wav"), tmp_path / "bad.wav"
    bad.write_text("no sound")
    earmark("setup")
    Workspace().close()
    there = earmark("transcribe", bad, good, "--format=json", "--cluster", cluster.address)
    assert there.returncode == 1 and "Cannot read bad.wav" in there.stderr
    here = earmark("transcribe", good, "--format=json")
    assert there.stdout == here.stdout != "" and "Listening" not in here.stderr  # The emissions came back.
    assert b"jane-doe" not in cluster.written()


@pytest.mark.speech
def test_both_passes_there_are_both_passes_here(both_passes, cluster, earmark, tmp_path):
    Workspace().close()
    arguments = "transcribe", save_babble(tmp_path / "visit.wav"), "--format=json"
    there, here = earmark(*arguments, "--cluster", cluster.address), earmark(*arguments)
    assert there.stdout == here.stdout != "" and "Listening" not in here.stderr  # The encodings came back.


@pytest.mark.speech
def test_a_worker_without_the_second_model_is_named(both_passes, machines, tmp_path, monkeypatch):
    (tmp_path / "speech").mkdir()
    (tmp_path / "speech" / CTC.key).symlink_to(CTC.folder)
    with machines(tmp_path) as own:
        own.add_worker(EARMARK_CACHE=str(tmp_path))
        with workers_at(own.address) as workers:
            with pytest.raises(EarmarkError, match=r"worker at .* no second speech model"):
                prepare_second_pass(workers, pytest.fail)
            monkeypatch.setenv("EARMARK_CACHE", str(tmp_path))  # Now this machine lacks it too.
            told = []
            assert not prepare_second_pass(workers, told.append) and "first pass alone" in told[0]
            workers.require(require_speech_model, BUILT_IN)


def test_a_failure_reaches_the_client_and_no_log(cluster, tmp_path):
    with workers_at(cluster.address) as workers, pytest.raises(EarmarkError, match="jane-doe"):
        list(workers.map(load_model, [(tmp_path / "jane-doe",)]))
    with Client(cluster.address) as client:
        assert "jane-doe" not in client.run_on_scheduler(
            lambda dask_scheduler: repr(dask_scheduler._to_dict())
        )
    assert b"jane-doe" not in cluster.written()


def test_only_a_few_calls_are_in_flight(cluster):
    calls = iter([()] * 1000)
    with workers_at(cluster.address) as workers:
        next(workers.map(starter_model_path, calls))
    assert len(list(calls)) > 990


def test_another_version_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(remote, "version", lambda: "another")
    with pytest.raises(EarmarkError, match="another version of Earmark"), workers_at(cluster.address):
        pass


def test_no_workers_then_no_speech_model_then_no_scheduler(machines, tmp_path, monkeypatch):
    with machines(tmp_path) as started:
        with monkeypatch.context() as patch, pytest.raises(EarmarkError, match="has no workers"):
            patch.setattr(remote, "JOIN_SECONDS", 0.1)
            with workers_at(started.address):
                pass
        started.add_worker(EARMARK_CACHE=str(tmp_path / "empty"))
        with workers_at(started.address) as workers:
            with pytest.raises(EarmarkError, match="earmark setup"):
                workers.require(require_speech_model, BUILT_IN)
            started.__exit__()
            with pytest.raises(EarmarkError, match="was lost"):
                list(workers.map(starter_model_path, [()]))
    monkeypatch.setattr(remote, "ANSWER_SECONDS", 0.5)
    with pytest.raises(EarmarkError, match="No scheduler answers"), workers_at(started.address):
        pass


def test_a_worker_that_dask_itself_started_spills_nothing(tmp_path):
    tight = {"distributed.worker.memory.target": 1e-9, "distributed.worker.http.routes": []}
    options = {"n_workers": 1, "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with dask.config.set(tight), LocalCluster(**options) as local, Client(local) as client:
        with workers_at(local.scheduler_address) as workers:
            shared = workers.share("jane-doe" * 1000)
            shared.result()
            assert list(client.run(lambda dask_worker: len(dask_worker.data.slow)).values()) == [0]
        assert "jane-doe" not in repr(remote.Sealed("jane-doe"))


@pytest.mark.parametrize(
    ("address", "complaint"),
    [
        ("192.0.2.1:8786", "needs TLS"),
        ("tcp://scheduler.invalid", "needs TLS"),
        ("tcp://127.0.0.1.invalid:8786", "needs TLS"),
        ("tcp://0.0.0.0:8786", "needs TLS"),
        ("tls://127.0.0.1:8786", "needs certificates"),
        ("ws://127.0.0.1:8786", "not a cluster's address"),
        ("127.0.0.1:port", "not a cluster's address"),
        ("", "not a cluster's address"),
    ],
)
def test_refusals_come_before_any_connection(monkeypatch, address, complaint):
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("the network was used"))
    with pytest.raises(EarmarkError, match=complaint), workers_at(address):
        pass


def test_a_loopback_scheduler_with_a_worker_elsewhere_is_refused(cluster, monkeypatch):
    described = {"address": cluster.address, "workers": {"tcp://192.0.2.1:4000": {}}}
    monkeypatch.setattr(Client, "scheduler_info", lambda *_: described)
    with pytest.raises(EarmarkError, match="beyond this machine without TLS"), workers_at(cluster.address):
        pass


def certificates(folder):
    """As docs/installing/cluster.md makes them."""
    folder.mkdir()
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1825"
    for rest in (
        "-subj /CN=earmark-ca -keyout ca.key -out ca.pem",
        "-subj /CN=pc -keyout pc.key -out pc.pem -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {rest}".split(), cwd=folder, check=True, capture_output=True)
    own = {"cert": str(folder / "pc.pem"), "key": str(folder / "pc.key")}
    return {"ca-file": str(folder / "ca.pem"), "scheduler": own, "worker": own, "client": own}


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_admits_only_the_clusters_own_certificates(machines, tmp_path, monkeypatch):
    ours, theirs = certificates(tmp_path / "ours"), certificates(tmp_path / "theirs")
    (config := tmp_path / "earmark.json").write_text(json.dumps({"distributed": {"comm": {"tls": ours}}}))
    monkeypatch.setenv("DASK_CONFIG", str(config))

    def run(tls):
        settings = {f"distributed.comm.tls.{name}": value for name, value in tls.items()}
        with dask.config.set(settings), workers_at(started.address) as workers:
            return list(workers.map(starter_model_path, [()]))

    with machines(tmp_path, "tls://127.0.0.1:0") as started:
        started.add_worker()
        assert run(ours) == [starter_model_path()]
        monkeypatch.setattr(remote, "ANSWER_SECONDS", 1)
        for stranger in (theirs, theirs | {"ca-file": ours["ca-file"]}):
            with pytest.raises(EarmarkError, match="one authority"):
                run(stranger)


@pytest.mark.speech
def test_learning_listens_and_trains_there(cluster, earmark, tmp_path):
    pytest.importorskip("transformers", reason="needs the adapt extra")
    speech = Recording(ROOT / "tests" / "speech" / "sayings.opus").samples()
    for name, gain in (("first", 1.0), ("second", 0.8)):
        soundfile.write(tmp_path / f"{name}.wav", gain * speech[: int(4.5 * SAMPLE_RATE)], SAMPLE_RATE)
        (tmp_path / f"{name}.truth.txt").write_text(
            "blood pressure is one twenty over eighty and the pulse is seventy two"
        )
    earmark("import", *tmp_path.glob("*.wav"), "--doctor", "Lee")
    learned = earmark("learn", "--doctor", "Lee", "--cluster", cluster.address, "--json")
    assert learned.returncode == 0, learned.stderr
    rows = json.loads(learned.stdout)["results"][0]["tables"][0]["rows"]
    assert [row[1] for row in rows] == ["voice", "words"] and rows[0][4] == 13  # Held-out words.
    assert "Loading the speech model" not in learned.stderr and b"seventy" not in cluster.written()
