"""The right pixels come out, whatever the format."""

import gc
import struct
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

from eded.errors import EdedError
from eded.host.video import ClipInfo, probe, read_frames, write_video
from tests.host.video.media import encode, image_bytes, image_folder, numbered, numbers

RATE = Fraction(25)
# No turn or flip maps this onto itself.
SCENE = np.kron(np.arange(12).reshape(3, 4) * 20 + 15, np.ones((16, 16))).astype(np.uint8)


def assert_shows(clip, expected, tolerance):
    info = probe(clip)
    assert (info.height, info.width) == expected.shape
    frames = list(read_frames(clip, RATE))
    assert frames
    for frame in frames:
        assert (frame.dtype, frame.shape) == (np.uint8, expected.shape)
        assert frame.flags.c_contiguous and frame.flags.writeable
        assert np.abs(frame.astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize(
    ("layout", "full_range"),
    [
        ("yuv420p", False),
        ("yuv420p", True),
        ("yuv444p", False),
        ("yuv420p10le", False),
        ("yuv420p10le", True),
        ("gray", True),
        ("gray16le", True),
        ("bgr0", True),
    ],
)
def test_grey_levels_span_the_full_range_at_an_odd_size(tmp_path, layout, full_range):
    ramp = np.tile(np.arange(257).clip(0, 255).astype(np.uint8), (33, 1))
    path = encode(tmp_path / "a.mkv", [ramp] * 2, "ffv1", layout=layout, full_range=full_range)
    assert_shows(path, ramp, 0.6)
    frame = next(read_frames(path, RATE))
    assert (frame.min(), frame.max()) == (0, 255)


def test_ten_bit_hdr_tags_are_accepted(tmp_path):
    def tag(stream):
        context = stream.codec_context
        context.colorspace, context.color_primaries, context.color_trc = 9, 9, 18  # BT.2020, HLG

    path = encode(
        tmp_path / "a.mov", [SCENE], layout="yuv420p10le", options={"qp": "1"}, prepare=tag
    )
    assert_shows(path, SCENE, 0.6)


@pytest.mark.parametrize("layout", ["yuv420p", "yuv420p10le"])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_flip_tags_are_applied(tmp_path, turns, mirrored, layout):
    path = encode(
        tmp_path / "phone.mp4",
        [SCENE] * 3,
        layout=layout,
        prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    upright = np.rot90(SCENE, turns)
    assert_shows(path, upright[:, ::-1] if mirrored else upright, 2)


@pytest.mark.parametrize("turns", [0, 1])
def test_wide_pixels_are_made_square_before_turning(tmp_path, turns):
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90 * turns)

    path = encode(tmp_path / "a.mp4", [SCENE] * 2, prepare=tag)
    assert_shows(path, np.rot90(SCENE.repeat(2, axis=1), turns), 2)


def test_4k_is_read_at_full_size(tmp_path):
    frames = [numbered(number, 3840, 2160) for number in range(3)]
    path = encode(tmp_path / "a.mp4", frames, options={"preset": "ultrafast"})
    assert probe(path) == ClipInfo(str(path), 3840, 2160, RATE)
    assert numbers(path) == [0, 1, 2]


def test_a_change_of_size_in_mid_stream_keeps_the_first_size(tmp_path):
    small = encode(tmp_path / "a.ts", 5)
    large = encode(tmp_path / "b.ts", [numbered(number, 128, 96) for number in range(5, 10)])
    small.write_bytes(small.read_bytes() + large.read_bytes())
    assert numbers(small) == list(range(10))
    assert {frame.shape for frame in read_frames(small, RATE)} == {(48, 64)}


@pytest.mark.parametrize(
    "name", ["größe 手 1.mp4", "take:1.mp4", "pipe:0", "a%d.mp4", "A.MP4", "bare", "-x?y#z.mp4"]
)
def test_any_file_name_is_a_file_name(tmp_path, monkeypatch, name):
    encode(tmp_path / "clip.mp4", 4).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert numbers(name) == [0, 1, 2, 3]


@pytest.mark.filterwarnings("ignore:.*separate photos")  # as numbered bars are
def test_images_come_in_numeric_order_at_any_rate(tmp_path):
    folder = image_folder(tmp_path / "a%d é", 12)
    (folder / "._frame3.png").write_bytes(b"\0\5\26\7")
    (folder / "cover.png").write_bytes(image_bytes(SCENE))
    (folder / "frame5.png").rename(folder / "frame5.PNG")
    (folder / "frame7.png").write_bytes(image_bytes(numbered(7, 128, 80)))
    assert probe(folder) == ClipInfo(str(folder), 64, 48, None)
    assert numbers(folder, 10) == list(range(12))
    assert {frame.shape for frame in read_frames(folder, RATE)} == {(48, 64)}


@pytest.mark.parametrize(
    ("suffix", "codec", "layout"),
    [
        ("png", "png", "rgba"),
        ("png", "png", "gray16be"),
        ("jpg", "mjpeg", "yuvj420p"),
        ("bmp", "bmp", "bgr24"),
        ("tif", "tiff", "rgb24"),
        ("webp", "libwebp", "yuv420p"),
        ("pgm", "pgm", "gray"),
        ("ppm", "ppm", "rgb24"),
    ],
)
def test_image_formats(tmp_path, suffix, codec, layout):
    (tmp_path / f"1.{suffix}").write_bytes(image_bytes(SCENE, codec, layout))
    assert_shows(tmp_path, SCENE, 1.5)


@pytest.mark.parametrize(
    ("tag", "upright"),
    list(
        enumerate(
            [
                *(SCENE, SCENE[:, ::-1], SCENE[::-1, ::-1], SCENE[::-1]),
                *(SCENE.T, np.rot90(SCENE, -1), SCENE.T[::-1, ::-1], np.rot90(SCENE)),
            ],
            start=1,
        )
    ),
)
def test_exif_orientation_is_applied(tmp_path, tag, upright):
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, tag, 0, 0)
    jpeg = image_bytes(SCENE, "mjpeg", "yuvj420p")
    segment = b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif
    (tmp_path / "1.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:] + b"trailer")
    assert_shows(tmp_path, upright, 1.5)


def test_an_array_comes_through_unchanged():
    clip = np.stack([SCENE, SCENE])[:, :, ::-1]
    clip.flags.writeable = False
    assert probe(clip).rate is None
    assert_shows(clip, SCENE[:, ::-1], 0)
    assert len(numbers(clip, 60)) == 2


def test_threads_read_different_clips_at_once(tmp_path):
    paths = [encode(tmp_path / f"{count}.mp4", count) for count in range(20, 24)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(numbers, paths)) == [list(range(count)) for count in range(20, 24)]


def test_memory_does_not_grow_with_length(tmp_path):
    path = encode(tmp_path / "a.avi", [numbered(1, 160, 120)] * 400, "mpeg4")
    gc.disable()
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_frames(path, RATE)) == 400
        assert tracemalloc.get_traced_memory()[1] < 20 * 160 * 120
    finally:
        tracemalloc.stop()
        gc.enable()


def test_importing_loads_no_heavy_library():
    code = "import sys, eded.host.dataset; print({'cv2', 'sklearn', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("width", [64, 63])
@pytest.mark.parametrize("name", ["a:b %d.mp4", "a.MOV", "a.mkv", "a.avi", "a.webm"])
def test_written_video_reads_back(tmp_path, name, width):
    rate = Fraction(30000, 1001)
    write_video(tmp_path / name, (numbered(number, width) for number in range(9)), rate)
    assert probe(tmp_path / name).rate == rate
    assert numbers(tmp_path / name, rate) == list(range(9))
    write_video(tmp_path / name, [SCENE[:, :width]], 25)
    assert_shows(tmp_path / name, SCENE[:, :width], 2)


@pytest.mark.parametrize(
    ("name", "frames", "cause"),
    [
        ("a.mp4", [], "no frames"),
        ("a.mp4", [SCENE, SCENE.T], "one size"),
        ("a.mp4", [SCENE / 255], "uint8"),
        ("a.txt", [SCENE], "unknown video format"),
    ],
)
def test_a_failed_write_leaves_nothing(tmp_path, name, frames, cause):
    with pytest.raises(EdedError, match=cause):
        write_video(tmp_path / name, frames, 25)
    assert not list(tmp_path.iterdir())
