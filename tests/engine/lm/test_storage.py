import math
import os
import struct
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.files import private_file
from engine.lm import storage
from engine.lm.arpa import write_arpa
from engine.lm.kernel import score
from engine.lm.loading import load_model
from engine.lm.measures import evaluate
from engine.lm.pruning import prune_model
from engine.lm.recipe import Recipe
from engine.lm.storage import ModelError
from engine.lm.texts import TextForm, TrainingText
from tests.language import train_sentences

LINES = ["the heart is normal", "the lungs are clear", "the heart is enlarged é 心", "no rash"]


@pytest.fixture(scope="module")
def model():
    return train_sentences(LINES, Recipe(3))


@pytest.fixture(scope="module")
def file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.elm"
    model.save(path)
    return path


def test_a_saved_model_comes_back_the_same(model, file):
    loaded = load_model(file)
    assert (loaded.info, loaded.words, loaded.table.tobytes()) == (
        model.info,
        model.words,
        model.table.tobytes(),
    )
    assert storage.read_info(file) == model.info
    assert file.stat().st_size == model.size
    assert not loaded.table.flags.writeable and not model.table.flags.writeable


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_only_its_owner_can_read_it(file):
    assert file.stat().st_mode & 0o077 == 0


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "folder" / "model.elm").parent.mkdir()
    path.write_bytes(b"old")
    with pytest.raises(OSError, match="full"), private_file(path) as file:
        file.write(b"half")
        raise OSError("full")
    assert [found.read_bytes() for found in path.parent.iterdir()] == [b"old"]


def test_a_newer_format_is_refused(file, tmp_path):
    data = bytearray(file.read_bytes())
    struct.pack_into("<I", data, 12, storage.VERSION + 1)
    (tmp_path / "new.elm").write_bytes(data)
    with pytest.raises(ModelError, match="newer Earmark"):
        load_model(tmp_path / "new.elm")


def test_any_cut_or_changed_byte_is_noticed(model, file, tmp_path):
    data = file.read_bytes()
    padding = range(len(data[: -model.table.nbytes].rstrip(b"\0")), len(data) - model.table.nbytes)
    for place in set(range(12, len(data), 3)).difference(padding, range(12, 16)):
        for number, broken in enumerate(
            [data[:place], data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :]]
        ):
            (path := tmp_path / f"{place}-{number}.elm").write_bytes(broken)
            with pytest.raises(ModelError):
                load_model(path)


@settings(max_examples=200)
@given(data=st.data())
def test_a_wrong_table_with_a_right_checksum_does_no_harm(model, tmp_path_factory, data):
    table, folder = model.table.copy(), tmp_path_factory.mktemp("wrong")
    values = st.integers(0, len(table) + 3) | st.sampled_from([2**31 - 1, 2**31, 2**32 - 1, 0x7F800000])
    for place, value in data.draw(st.lists(st.tuples(st.integers(0, len(table) - 1), values), max_size=12)):
        table[place] = value
    bounds = data.draw(st.just(model.info.first_states) | st.tuples(*[values] * 4))
    storage.write_parts(folder / "m.elm", replace(model.info, first_states=bounds), model.words, table)
    with suppress(ModelError), np.errstate(all="ignore"):
        loaded = load_model(folder / "m.elm")
        for state in [-1, 2**31 - 1, *range(0, len(table) + 2, 7)]:
            for word in (-1, 0, 5, len(model.words), 2**40):
                log_prob, after = score(loaded.table, state, word)
                assert math.isfinite(log_prob) and 0 <= after < 2**31
        assert math.isfinite(evaluate(loaded, [TrainingText("\n".join(LINES), TextForm.TOKENS)]).log10)
        write_arpa(loaded, folder / "m.arpa")
        prune_model(loaded, loaded.size - 100)


@pytest.mark.parametrize("change", [{"counts": ()}, {"counts": ("1",) * 3}, {"kind": 3}, {"series": (1,)}])
def test_a_wrong_description_is_refused(change, model, tmp_path, monkeypatch):
    described = model.info.to_dict() | change
    monkeypatch.setattr(type(model.info), "to_dict", lambda _: described)
    model.save(tmp_path / "m.elm")
    with pytest.raises(ModelError, match="damaged"):
        load_model(tmp_path / "m.elm")
