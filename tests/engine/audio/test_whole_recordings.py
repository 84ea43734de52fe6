"""Every container is read to its true end, or refused where it shows that the end is missing."""

import io
import struct
import time
from functools import cache

import av
import numpy as np
import pytest
import soundfile

from engine.audio.recording import SAMPLE_RATE, AudioError, Recording
from engine.office.importing.recordings import is_recording

SECONDS = 6
ID3V1 = b"TAG" + b"Visit".ljust(124, b"\0") + b"\xff"
ART = np.random.default_rng(1).bytes(1 << 14)
ID3V2 = b"ID3\3\0\0\0\1\0\x0a" + b"PRIV" + struct.pack(">IH", len(ART), 0) + ART
APE_ITEM = struct.pack("<II", len(ART), 2) + b"Cover\0" + ART
APE = APE_ITEM.join(
    b"APETAGEX" + struct.pack("<IIIIQ", 2000, len(APE_ITEM) + 32, 1, flags, 0) for flags in (5 << 29, 4 << 29)
)
LIST = b"LIST" + struct.pack("<I", 4012) + b"INFOICMT" + struct.pack("<I", 4000) + b"note " * 800


def sound(rate):
    noise = np.random.default_rng(0).normal(0, 0.02, rate * SECONDS)
    return (0.3 * np.sin(2 * np.pi * 440 * np.arange(rate * SECONDS) / rate) + noise).astype(np.float32)


def by_ffmpeg(container, codec, rate=16_000, tags=None, **options):
    file = io.BytesIO()
    with av.open(file, "w", format=container, options=options) as output:
        output.metadata.update(tags or {})
        stream = output.add_stream(codec, rate=rate, layout="mono")
        stream.codec_context.bit_rate = 32_000
        frame = av.AudioFrame.from_ndarray(sound(rate)[None], format="fltp", layout="mono")
        frame.rate, frame.pts = rate, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def by_sndfile(format, subtype, rate=8000, endian=None):
    file = io.BytesIO()
    soundfile.write(file, sound(rate), rate, subtype, endian, format)
    return file.getvalue()


def with_number(data, marker, offset, layout, value):
    at = data.index(marker) + offset
    return data[:at] + struct.pack(layout, value) + data[at + struct.calcsize(layout) :]


MAKERS = {
    "wav": lambda: by_sndfile("WAV", "PCM_16"),
    "ulaw wav": lambda: by_sndfile("WAV", "ULAW"),
    "gsm wav": lambda: by_sndfile("WAV", "GSM610"),
    "adpcm wav": lambda: by_sndfile("WAV", "IMA_ADPCM"),
    "rifx": lambda: by_sndfile("WAV", "PCM_16", endian="BIG"),
    "rf64": lambda: by_sndfile("RF64", "PCM_16"),
    "w64": lambda: by_sndfile("W64", "PCM_16"),
    "aiff": lambda: by_sndfile("AIFF", "PCM_16"),
    "au": lambda: by_sndfile("AU", "ULAW"),
    "caf": lambda: by_sndfile("CAF", "PCM_16"),
    "alac caf": lambda: by_ffmpeg("caf", "alac"),
    "sphere": lambda: by_sndfile("NIST", "PCM_16"),
    "voc": lambda: by_sndfile("VOC", "PCM_16"),
    "wma": lambda: by_ffmpeg("asf", "wmav2"),
    "m4a": lambda: by_ffmpeg("ipod", "aac"),
    "3gp": lambda: by_ffmpeg("3gp", "aac", 8000),
    "fragmented mp4": lambda: by_ffmpeg("mp4", "aac", movflags="empty_moov", frag_duration="1000000"),
    "flac": lambda: by_sndfile("FLAC", "PCM_16"),
    "live flac": lambda: with_number(by_sndfile("FLAC", "PCM_16"), b"fLaC", 22, ">I", 0),
    "wavpack": lambda: by_ffmpeg("wv", "wavpack"),
    "mka": lambda: by_ffmpeg("matroska", "flac"),
    "webm": lambda: by_ffmpeg("webm", "libopus"),
    "live webm": lambda: by_ffmpeg("webm", "libopus", live="1"),
    "opus": lambda: by_ffmpeg("ogg", "libopus"),
    "vorbis": lambda: by_sndfile("OGG", "VORBIS"),
    "amr": lambda: b"#!AMR\n" + b"".join(b"\x3c" + ART[at : at + 31] for at in range(50 * SECONDS)),
    "amr-wb": lambda: b"#!AMR-WB\n" + b"".join(b"\x14" + ART[at : at + 32] for at in range(50 * SECONDS)),
    "mp3": lambda: by_ffmpeg("mp3", "mp3", 44_100),
    "bare mp3": lambda: by_ffmpeg("mp3", "mp3", 22_050, write_xing="0", id3v2_version="0"),
    "mp2": lambda: by_ffmpeg("mp2", "mp2"),
    "aac": lambda: by_ffmpeg("adts", "aac"),
    "gsm": lambda: by_sndfile("RAW", "GSM610"),
}


@cache
def made(kind):
    return MAKERS[kind]()


@cache
def heard(data):
    return Recording(data).samples()


@pytest.mark.parametrize("kind", MAKERS)
def test_a_whole_file_is_read(kind):
    assert len(heard(made(kind))) / SAMPLE_RATE == pytest.approx(SECONDS, abs=0.2)


@pytest.mark.parametrize("tail", [ID3V1, APE, APE + ID3V1], ids=["id3v1", "ape", "both"])
@pytest.mark.parametrize("kind", MAKERS)
def test_tags_at_the_end_are_neither_sound_nor_damage(kind, tail):
    assert np.array_equal(heard(made(kind) + tail), heard(made(kind)))


@pytest.mark.parametrize("tail", [ID3V2, bytes(5000), APE[32:]], ids=["id3v2", "padding", "apev1"])
@pytest.mark.parametrize("kind", ["wav", "ulaw wav", "aiff", "mp3", "bare mp3", "aac", "opus", "m4a", "flac"])
def test_so_are_rarer_endings(kind, tail):
    tail = tail.replace(struct.pack("<IQ", 4 << 29, 0), bytes(12))
    assert np.array_equal(heard(made(kind) + tail), heard(made(kind)))


@pytest.mark.parametrize("share", [0.3, 0.5, 0.9, 0.98])
@pytest.mark.parametrize("kind", MAKERS)
def test_a_cut_file_is_refused(kind, share):
    data = made(kind)
    with pytest.raises(AudioError, match="cut short"):
        Recording(data[: int(len(data) * share) + 2]).samples()


@pytest.mark.parametrize(("kind", "marker"), [("opus", b"OggS"), ("mp3", b"\xff\xfb"), ("flac", b"\xff\xf8")])
def test_a_cut_between_frames_is_refused_where_the_format_can_tell(kind, marker):
    data = made(kind)
    with pytest.raises(AudioError, match="cut short"):
        Recording(data[: data.index(marker, len(data) * 2 // 3)]).samples()


@pytest.mark.parametrize("kind", ["opus", "bare mp3", "aac", "amr"])
@pytest.mark.parametrize("length", [2000, 10**6], ids=["middle", "to the end"])
def test_damage_is_not_skipped(kind, length):
    data = bytearray(made(kind))
    spoilt = slice(len(data) // 2, len(data) // 2 + length)
    data[spoilt] = np.random.default_rng(2).bytes(len(data[spoilt]))
    with pytest.raises(AudioError, match=r"damaged|cut short"):
        Recording(bytes(data)).samples()


@pytest.mark.parametrize("name", ["sp.dss", "grundig_digta7_qp7.ds2", "encrypted_aes128.ds2"])
def test_a_dss_file_is_refused_if_cut_but_not_if_tagged_or_joined(shared, name):
    data = (shared / "audio-formats" / name).read_bytes()
    whole = Recording(data, password="1234").samples()
    assert np.array_equal(Recording(data + ID3V1, password="1234").samples(), whole)
    assert len(Recording(data * 2, password="1234").samples()) == pytest.approx(2 * len(whole), abs=2)
    for length in (len(data) - 100, len(data) // 1024 * 512):
        with pytest.raises(AudioError, match=r"damaged|cut short"):
            Recording(data[:length], password="1234").samples()


@pytest.mark.parametrize("kind", ["aiff", "wma", "opus", "bare mp3", "amr", "flac", "webm"])
def test_a_cut_recording_that_is_a_job_already_still_plays(kind):
    data = made(kind)
    samples = Recording(data[: len(data) // 2 + 1], accept_cut=True).samples()
    assert 1.5 < len(samples) / SAMPLE_RATE < 3.5


SIZE_FIELDS = {
    "wav": (b"data", 4, "<I"),
    "ulaw wav": (b"data", 4, "<I"),
    "gsm wav": (b"data", 4, "<I"),
    "adpcm wav": (b"data", 4, "<I"),
    "rifx": (b"data", 4, ">I"),
    "rf64": (b"ds64", 16, "<Q"),
    "w64": (b"data", 16, "<Q"),
    "aiff": (b"SSND", 4, ">I"),
    "au": (b".snd", 8, ">I"),
    "caf": (b"data", 4, ">Q"),
    "wma": (bytes.fromhex("3626b2758e66cf11"), 16, "<Q"),
}


@pytest.mark.parametrize("stated", ["little", "nothing", "the most"])
@pytest.mark.parametrize("kind", SIZE_FIELDS)
def test_a_header_that_was_never_finished_loses_no_sound(kind, stated):
    most = 256 ** struct.calcsize(SIZE_FIELDS[kind][2]) - 1
    size = {"little": 50 + 3200, "nothing": 0, "the most": most}[stated]
    recording = Recording(with_number(made(kind), *SIZE_FIELDS[kind], size))
    assert np.array_equal(recording.samples(), heard(made(kind)))


def test_other_understated_lengths_lose_no_sound():
    sphere = made("sphere").replace(b"sample_count -i 48000", b"sample_count -i 08000")
    flac = with_number(made("flac"), b"fLaC", 22, ">I", 8000)
    webm = with_number(made("webm"), bytes.fromhex("18538067"), 8, ">I", 0)
    clusters = (
        made("mka").rindex(bytes.fromhex("1f43b675")) - made("mka").index(bytes.fromhex("18538067")) - 12
    )
    mka = with_number(made("mka"), bytes.fromhex("18538067"), 8, ">I", clusters)
    aiff = with_number(with_number(made("aiff"), b"SSND", 4, ">I", 0x7F000008), b"COMM", 10, ">I", 0x3F800000)
    assert Recording(aiff).duration == pytest.approx(SECONDS, abs=0.01)
    for kind, data in [("aiff", aiff), ("sphere", sphere), ("flac", flac), ("webm", webm), ("mka", mka)]:
        assert np.array_equal(heard(data), heard(made(kind))), kind
    mp3 = with_number(made("mp3"), b"Info", 8, ">I", 50)
    m4a = with_number(with_number(made("m4a"), b"mdhd", 20, ">I", 16_000), b"mvhd", 20, ">I", 1000)
    for data in (mp3, m4a):
        assert len(heard(data)) / SAMPLE_RATE == pytest.approx(SECONDS, abs=0.1)


@pytest.mark.parametrize("size", [0, 16_000, 96_000, 0x7FFFF000, 0xFFFFFFFF])
@pytest.mark.parametrize(
    "tail",
    [
        LIST,
        LIST + b"id3 " + struct.pack("<I", len(ID3V2)) + ID3V2,
        ID3V1,
        b"olym\xc8\0\0\0" + ART[:200] + LIST,
    ],
    ids=["list", "two chunks", "tag", "a maker's own"],
)
def test_metadata_after_the_sound_is_not_sound(size, tail):
    recording = Recording(with_number(made("wav"), b"data", 4, "<I", size) + tail)
    assert np.array_equal(recording.samples(), heard(made("wav")))
    assert recording.duration == SECONDS
    assert ("comment" in recording.header) == (LIST in tail)


def test_sound_added_after_the_metadata_is_read():
    data = with_number(made("wav"), b"data", 4, "<I", 16_000)
    assert np.array_equal(heard(data[:16_044] + LIST + data[16_044:]), heard(made("wav")))


@pytest.mark.parametrize("kind", MAKERS)
def test_files_joined_end_to_end_are_read_whole(kind):
    assert len(heard(made(kind) * 3)) == pytest.approx(3 * len(heard(made(kind))), abs=3)


@pytest.mark.parametrize(
    "kinds",
    [
        ("mp3", "bare mp3"),
        ("bare mp3", "mp3"),
        ("opus", "vorbis", "opus"),
        ("amr", "amr-wb"),
        ("wav", "gsm wav"),
    ],
    ids="+".join,
)
@pytest.mark.parametrize("between", [b"", ID3V1, APE], ids=["nothing", "id3v1", "ape"])
def test_joined_files_may_differ_in_rate_and_have_tags(kinds, between):
    recording = Recording(between.join(map(made, kinds)))
    assert len(recording.samples()) == pytest.approx(sum(len(heard(made(kind))) for kind in kinds), abs=3)
    assert recording.duration == pytest.approx(len(kinds) * SECONDS, abs=0.3)


@pytest.mark.parametrize("kind", ["mp3", "opus", "wav", "flac"])
def test_joined_files_are_refused_if_either_is_cut(kind):
    whole, cut = made(kind), made(kind)[: len(made(kind)) // 2]
    for data in (whole + cut, cut + whole):
        with pytest.raises(AudioError, match=r"damaged|cut short"):
            Recording(data).samples()


@pytest.mark.parametrize("suffix", ["VOX", "dvf", "msv", "dct"])
def test_a_format_that_cannot_be_read_is_found_and_named(tmp_path, suffix):
    path = tmp_path / f"visit.{suffix}"
    for content in (ART, made("gsm")):
        path.write_bytes(content)
        assert is_recording(path)
        with pytest.raises(AudioError, match=f"{suffix.upper()} recording.*Save it as WAV"):
            Recording(path)
    path.write_bytes(made("wav"))
    assert np.array_equal(Recording(path).samples(), heard(made("wav")))


@pytest.mark.parametrize("encoding", [0x4321, 0x0350])
def test_an_unknown_encoding_is_named(encoding):
    with pytest.raises(AudioError, match=r"encoding.*Save it as"):
        Recording(with_number(made("wav"), b"fmt ", 8, "<H", encoding)).samples()


def test_a_tag_in_an_old_character_set_does_not_stop_the_reading():
    assert np.array_equal(heard(made("wav") + LIST.replace(b"note", b"M\xfcll")), heard(made("wav")))


@pytest.fixture
def los_angeles(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("needs a system whose time zone a process can set")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "PST8PDT,M3.2.0,M11.1.0")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("container", "codec", "tags", "date"),
    [
        ("ipod", "aac", {"creation_time": "2026-12-15T02:30:00Z"}, "2026-12-14T18:30:00"),
        ("ipod", "aac", {"creation_time": "2026-07-15T02:30:00Z", "date": "2026"}, "2026-07-14T19:30:00"),
        ("ipod", "aac", {"date": "2026-12-15T03:30:00+0100"}, "2026-12-14T18:30:00"),
        ("webm", "libopus", {"creation_time": "2026-12-15T02:30:00Z"}, "2026-12-14T18:30:00"),
        ("asf", "wmav2", {"creation_time": "2026-12-15T02:30:00Z"}, "2026-12-14T18:30:00"),
        ("ogg", "libopus", {"date": "2026-12-15T02:30:00Z"}, "2026-12-14T18:30:00"),
        ("wav", "pcm_s16le", {"date": "2026-12-15T02:30:00"}, "2026-12-15T02:30:00"),
        ("mp3", "mp3", {"date": "2026-12-15"}, "2026-12-15"),
    ],
)
def test_the_date_is_local(los_angeles, container, codec, tags, date):
    assert Recording(by_ffmpeg(container, codec, tags=tags)).header["date"] == date


@pytest.mark.parametrize("kind", MAKERS)
def test_a_spoilt_header_is_read_or_refused_but_never_a_crash(kind):
    random = np.random.default_rng(3)
    for _ in range(10):
        data = np.frombuffer(made(kind)[:12_000], np.uint8).copy()
        data[random.integers(4, 150, 3)] = random.choice([0, 1, 127, 255], 3)
        try:
            assert Recording(data.tobytes(), "job 7", accept_cut=True).samples().dtype == np.int16
        except AudioError as error:
            assert str(error).startswith("Cannot read job 7: ")
