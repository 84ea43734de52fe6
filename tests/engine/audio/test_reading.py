import io

import av
import numpy as np
import pytest
import soundfile

from engine.audio import recording as reading
from engine.audio.recording import SAMPLE_RATE, AudioError, PasswordNeeded, Recording, flac_bytes


def tone(rate, seconds=2.0):
    return (0.5 * np.sin(2 * np.pi * 440 * np.arange(int(rate * seconds)) / rate)).astype(np.float32)


def encoded(container, codec, rate, channels):
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        layout = "mono" if len(channels) == 1 else "stereo"
        stream = output.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.stack(channels), format="fltp", layout=layout)
        frame.rate = rate
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def assert_is_the_tone(samples):
    assert len(samples) / SAMPLE_RATE == pytest.approx(2, abs=0.1)
    assert np.abs(np.fft.rfft(samples)).argmax() * SAMPLE_RATE / len(samples) == pytest.approx(440, abs=1)
    assert samples.std() > 5000


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [
        ("ipod", "aac", 44_100),
        ("mp3", "mp3", 22_050),
        ("flac", "flac", 96_000),
        ("ogg", "libopus", 48_000),
        ("wav", "pcm_u8", 6000),
    ],
)
def test_reads_stereo_at_any_rate_from_any_path(tmp_path, container, codec, rate):
    path = tmp_path / "Diktat Müller 患者 #1.dat"
    path.write_bytes(encoded(container, codec, rate, [tone(rate)] * 2))
    assert_is_the_tone(Recording(path).samples())


@pytest.mark.parametrize("left", [0, -1])
def test_speech_survives_a_silent_or_inverted_channel(left):
    assert_is_the_tone(
        Recording(encoded("wav", "pcm_s16le", 8000, [left * tone(8000), tone(8000)])).samples()
    )


def test_reads_every_dictation_format_to_its_stated_length(shared):
    for path in (shared / "audio-formats").iterdir():
        recording = Recording(path, password="1234")
        samples = recording.samples()
        assert len(samples) / SAMPLE_RATE == pytest.approx(recording.duration, abs=1), path.name
        assert samples.std() > 300, path.name


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("encrypted_aes128.ds2", "encrypted_aes128_reference.wav"),
        ("encrypted_aes256.ds2", "encrypted_aes256_reference.wav"),
        ("grundig_sample.dss", "grundig_sample_16k.wav"),
    ],
)
def test_agrees_with_the_vendors_decoding(shared, name, reference):
    ours = Recording(shared / "audio-formats" / name, password="1234").samples()
    theirs, _ = soundfile.read(shared / "audio-formats" / reference)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99


@pytest.mark.parametrize(
    ("password", "message"), [(None, "needs its password"), ("4321", "password is wrong")]
)
def test_an_encrypted_recording_asks_for_its_password(shared, password, message):
    with pytest.raises(PasswordNeeded, match=message):
        Recording(shared / "audio-formats" / "encrypted_aes128.ds2", password=password)


def test_reads_the_recorders_header(shared):
    assert Recording(shared / "audio-formats" / "sp.dss").header == {
        "author": "INNA",
        "date": "2014-06-27T10:58:00",
    }


def scrambled(data):
    noise = np.random.default_rng(0).bytes(len(data) // 4)
    return data[: len(data) // 2] + noise + data[len(data) // 2 + len(noise) :]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"Dear Doctor, this is a letter.\n" * 50, "not audio"),
        (b"ffconcat version 1.0\nfile other.wav\n", "not audio"),
        (encoded("wav", "pcm_s16le", 8000, [tone(8000)])[:9000], "cut short"),
        (encoded("ipod", "aac", 44_100, [tone(44_100)])[:9000], "damaged"),
        (scrambled(encoded("ipod", "aac", 44_100, [tone(44_100)])), "damaged"),
        (scrambled(encoded("flac", "flac", 44_100, [tone(44_100, 20)])), "damaged"),
        (encoded("flac", "flac", 44_100, [tone(44_100, 20)])[:90_000], "cut short"),
        (encoded("mp3", "mp3", 44_100, [tone(44_100, 20)])[:50_000], "cut short"),
        (b"\x03ds2" + bytes(100), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(data, cause):
    with pytest.raises(AudioError, match=f"Cannot read job 7: .*{cause}"):
        Recording(data, "job 7").samples()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(AudioError, match=r"gone\.wav: No such file"):
        Recording(tmp_path / "gone.wav")


def test_a_recording_over_the_limit_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(reading, "MAX_HOURS", 1 / 3600)
    with pytest.raises(AudioError, match="longer than the limit"):
        Recording(encoded("wav", "pcm_s16le", 8000, [tone(8000)]))


def test_flac_keeps_every_sample():
    samples = np.random.default_rng(0).integers(-32768, 32768, 50_000).astype(np.int16)
    assert np.array_equal(Recording(flac_bytes(samples)).samples(), samples)
