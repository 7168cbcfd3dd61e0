"""Bad input gets one line with the file and the cause, and good input never does."""

import os
import struct
import subprocess
import sys
from pathlib import Path
from statistics import median

import av
import numpy as np
import pytest

from eded.errors import EdedError
from eded.host.dataset import scan
from eded.host.video import probe
from eded.host.video.grey import MAX_SIDE
from tests.host.video.media import (
    add_sound,
    assert_refused,
    encode,
    image_bytes,
    image_folder,
    numbered,
    numbers,
)

NOISE = list(np.random.default_rng(0).integers(0, 256, (12, 48, 64), np.uint8))
FASTSTART = {"movflags": "faststart"}


def test_missing_empty_and_special_files(tmp_path):
    assert_refused(tmp_path / "a.mp4", "no such file")
    (tmp_path / "a.mp4").touch()
    assert_refused(tmp_path / "a.mp4", "empty")
    os.mkfifo(tmp_path / "b.mp4")
    assert_refused(tmp_path / "b.mp4", "not a regular file")


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.txt", "a"])
@pytest.mark.parametrize(
    "content", [b"some notes\n" * 500, NOISE[0].tobytes()], ids=["text", "bin"]
)
def test_other_files_are_not_videos(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert_refused(tmp_path / name, "not a video")


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.avi", {"codec": "mpeg4"}),
        ("a.mp4", {}),
        ("faststart.mp4", {"muxer": FASTSTART}),
        ("fragments.mp4", {"muxer": {"movflags": "frag_keyframe+empty_moov"}, "live": True}),
        ("a.mkv", {}),
        ("a.webm", {"codec": "libvpx"}),
        ("live.webm", {"codec": "libvpx", "live": True}),
        ("a.gif", {"codec": "gif", "layout": "gray", "full_range": True}),
        ("a.flv", {}),
        ("a.wmv", {"codec": "wmv2"}),
        ("a.ts", {}),
        ("a.m2ts", {}),
    ],
)
def test_a_cut_off_file_is_refused(tmp_path, name, how):
    path = encode(tmp_path / name, NOISE, **how)
    assert len(numbers(path)) == len(NOISE)
    whole = path.read_bytes()
    for share in (0.1, 0.5, 0.9):
        path.write_bytes(whole[: int(len(whole) * share) | 1])
        assert_refused(path, "cut off")


@pytest.mark.parametrize(
    ("name", "how"), [("a.avi", {"codec": "mpeg4"}), ("a.mp4", {"muxer": FASTSTART}), ("a.mkv", {})]
)
def test_a_cut_between_two_frames_is_refused(tmp_path, name, how):
    path = encode(tmp_path / name, NOISE, **how)
    with av.open(str(path)) as container:
        middle = list(container.demux())[6].pos
    path.write_bytes(path.read_bytes()[:middle])
    assert_refused(path, "cut off")


def test_an_mp4_with_unsized_data_is_checked_against_its_index(tmp_path):
    path = encode(tmp_path / "a.mp4", NOISE, muxer=FASTSTART)
    data = bytearray(path.read_bytes())
    struct.pack_into(">I", data, data.index(b"mdat") - 4, 0)
    path.write_bytes(data)
    assert len(numbers(path)) == len(NOISE)
    path.write_bytes(data[: len(data) // 2])
    assert_refused(path, "cut off")


def test_browser_webm_with_unsized_clusters_is_read(tmp_path):
    path = encode(tmp_path / "a.webm", 20, "libvpx", live=True)
    data = bytearray(path.read_bytes())
    at = data.index(b"\x1f\x43\xb6\x75") + 4
    width = 9 - data[at].bit_length()
    data[at : at + width] = b"\x01" + b"\xff" * 7
    path.write_bytes(data)
    assert numbers(path) == list(range(20))
    path.write_bytes(data[:-3])
    assert_refused(path, "cut off")


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.mkv"])
@pytest.mark.parametrize("trailer", [b"\0" * 99, b"vendor data after the end"], ids=["pad", "text"])
def test_trailing_bytes_are_harmless(tmp_path, name, trailer):
    path = encode(tmp_path / name, 8)
    path.write_bytes(path.read_bytes() + trailer)
    assert numbers(path) == list(range(8))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.parametrize("kind", ["video", "images"])
def test_a_lack_of_memory_is_not_called_damage(tmp_path, kind):
    huge = np.zeros((MAX_SIDE, MAX_SIDE), np.uint8)
    if kind == "video":
        clip = named = encode(tmp_path / "a.mp4", [huge], options={"preset": "ultrafast"})
    else:
        clip, named = tmp_path, tmp_path / "1.png"
        named.write_bytes(image_bytes(huge))
    code = """if True:
        import resource, sys
        from eded.host.video import probe
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (40 << 20),) * 2)
        probe(sys.argv[1])
    """
    result = subprocess.run([sys.executable, "-c", code, clip], capture_output=True, text=True)
    assert f"EdedError: {named}: out of memory" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("name", "codec", "cover"),
    [
        ("a.wav", "pcm_s16le", False),
        ("a.mp4", "aac", False),
        ("a.mp4", "aac", True),
        ("a.mp3", "libmp3lame", True),
    ],
)
def test_audio_only(tmp_path, name, codec, cover):
    with av.open(str(tmp_path / name), "w") as container:
        if cover:
            art = container.add_stream("png", width=64, height=48, pix_fmt="gray")
            art.disposition = av.stream.Disposition.attached_pic.value
        add_sound(container, 1, codec)
        if cover:
            container.mux(art.encode(av.VideoFrame.from_ndarray(NOISE[0], "gray")))
    with av.open(str(tmp_path / name)) as container:
        assert len(container.streams.video) == cover
    assert_refused(tmp_path / name, "audio only")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_playlists_are_not_followed(tmp_path, name, text):
    encode(tmp_path / "other.ts")
    (tmp_path / name).write_text(text)
    with av.open(str(tmp_path / name)) as unguarded:
        assert unguarded.streams.video
    assert_refused(tmp_path / name, "not a video")


def test_frames_over_the_limit(tmp_path):
    at_limit = encode(tmp_path / "a.mkv", [numbered(1, MAX_SIDE, 16)], "ffv1")
    assert probe(at_limit).width == MAX_SIDE
    wide = numbered(1, MAX_SIDE + 2, 16)
    assert_refused(encode(tmp_path / "b.mkv", [wide], "ffv1"), "limit of 8192")
    assert_refused(wide[None], "limit of 8192", "array clip")
    (tmp_path / "1.png").write_bytes(image_bytes(wide))
    assert_refused(tmp_path, "limit of 8192", tmp_path / "1.png")


def test_a_huge_frame_is_refused_from_the_header(tmp_path):
    path = encode(tmp_path / "a.gif", 2, "gif", layout="gray", full_range=True)
    data = bytearray(path.read_bytes())
    struct.pack_into("<HH", data, 6, 15000, 15000)
    path.write_bytes(data)
    assert_refused(path, "limit of 8192")


@pytest.mark.parametrize(
    ("codec", "layout"), [("png", "gray"), ("mjpeg", "yuvj420p"), ("bmp", "bgr24")]
)
def test_a_bad_image_is_named(tmp_path, codec, layout):
    folder = image_folder(tmp_path / "clip")
    last, image = folder / "frame9.jpg", image_bytes(NOISE[0], codec, layout)
    last.write_bytes(image)
    assert_refused(last, "a single image")
    for content, cause in [(image[: len(image) // 2], "cut off"), (b"", "empty"), (b"?", "not a")]:
        last.write_bytes(content)
        assert_refused(folder, cause, last)


def test_a_folder_must_hold_one_series_of_images(tmp_path):
    assert_refused(tmp_path, "no numbered images")
    folder = image_folder(tmp_path / "clip")
    (folder / "mask0.png").write_bytes(image_bytes(NOISE[0]))
    assert_refused(folder, "frame0.png, mask0.png")


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((4, 8, 8), float), ((8, 8), np.uint8), ((4, 8, 8, 2), np.uint8), ((0, 8, 8), np.uint8)],
)
def test_a_wrong_array_is_told_what_is_expected(shape, dtype):
    assert_refused(np.zeros(shape, dtype), "uint8 array [frame, y, x]", "array clip")


def test_a_list_is_not_a_clip():
    with pytest.raises(EdedError, match="not list"):
        probe(NOISE)


@pytest.mark.skipif("EDED_DATA" not in os.environ, reason="EDED_DATA is not set")
@pytest.mark.parametrize(
    ("name", "rate"), [("weizmann", 25), ("ut-interaction", 30), ("jhmdb", 25)]
)
def test_real_clips_are_accepted(name, rate):
    infos = map(probe, scan(Path(os.environ["EDED_DATA"], name)).clips)
    assert median(info.rate for info in infos) == rate
