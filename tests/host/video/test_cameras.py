"""Files as cameras and editors save them: deep levels, animations, thumbnails and photos."""

import subprocess
import sys
import warnings
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from eded.errors import EdedWarning
from eded.host.dataset import expand, scan
from eded.host.video import Excerpt, Still, probe, read_frames
from eded.host.video.clips import duration
from eded.host.video.gestures import gesture_clip
from tests.host.commands.running import run
from tests.host.video.media import assert_refused, encode, image_bytes, numbered, numbers

RATE = Fraction(25)
RAMP = np.tile(np.linspace(0, 1, 256), (32, 1))


def folder_of(path, frames, suffix="png"):
    path.mkdir()
    for number, frame in enumerate(frames):
        cv2.imwrite(str(path / f"{number}.{suffix}"), frame)
    return path


def video_of(path, frames):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", 25, pix_fmt="gray16le")
        stream.height, stream.width = frames[0].shape
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray16le")))
        container.mux(stream.encode(None))
    return path


def animation_of(path, frames, **how):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, **how)
    return path


DEEP = {
    "png": folder_of,
    "tif": lambda path, frames: folder_of(path, frames, "tif"),
    "pgm": lambda path, frames: folder_of(path, frames, "pgm"),
    "rgb": lambda path, frames: folder_of(path, [np.dstack([frame] * 3) for frame in frames]),
    "a.mkv": video_of,
    "stack.tif": animation_of,
}


@pytest.mark.filterwarnings("ignore:.*no frame rate")
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("name", DEEP)
def test_fewer_bits_in_sixteen_span_the_grey_levels(tmp_path, name, bits):
    levels = (RAMP * (2**bits - 1)).round().astype(np.uint16)
    # The dark start must neither set the scale nor get one of its own.
    clip = DEEP[name](tmp_path / name, [levels // 16] * 2 + [levels] * 28)
    for colour in (False, True):
        frames = np.array(list(read_frames(clip, RATE, colour=colour)))
        frames = frames[..., 1] if colour else frames
        assert np.abs(frames[-1] - RAMP * 255).max() < 2
        assert np.abs(frames[0] - RAMP * 255 / 16).max() < 2


def test_a_deep_still_spans_the_grey_levels(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), (RAMP * 4095).astype(np.uint16))
    (frame,) = read_frames(Still(tmp_path / "a.png"), RATE)
    assert np.abs(frame - RAMP * 255).max() < 2


@pytest.mark.parametrize(("black", "gain"), [(0, 16), (7800, 2), (29000, 4)])
def test_depth_and_thermal_clips_get_their_label(model_path, tmp_path, black, gain):
    frames = gesture_clip("circle", 3).astype(np.uint16) * gain + black
    frames[:, 0, 0], frames[:, 0, 4:8] = 50000, 65535  # a hot pixel, and some with no reading
    clip = folder_of(tmp_path / "clip", frames)
    assert run("predict", model_path, clip).stdout == f"{clip}: circle\n"


def test_the_noise_of_a_blank_thermal_scene_is_not_magnified(tmp_path):
    frames = np.random.default_rng(0).integers(8000, 8005, (3, 48, 64), np.uint16)
    assert np.ptp(list(read_frames(folder_of(tmp_path / "clip", frames), RATE))) <= 5


@pytest.mark.parametrize("name", ["a.mjpeg", "a.mjpg", "bare"])
def test_bare_motion_jpeg_is_video_at_an_assumed_rate(tmp_path, name):
    images = [image_bytes(numbered(number), "mjpeg", "yuvj420p") for number in range(12)]
    (tmp_path / name).write_bytes(b"".join(images))
    with pytest.warns(EdedWarning, match="no frame rate, so 25 a second"):
        assert numbers(tmp_path / name) == list(range(12))
    (tmp_path / name).write_bytes(b"".join(images[:2]))  # a photo and its preview
    assert_refused(tmp_path / name, "a single image")


@pytest.mark.parametrize("name", ["a.webp", "a.png", "a.apng", "a.gif", "a.avif"])
def test_an_animation_is_video_with_its_own_delays(tmp_path, name):
    if name == "a.avif" and ".avif" not in Image.registered_extensions():
        pytest.skip("this Pillow cannot write AVIF")
    delays = [100] * 4 + [300] + [100] * 7
    path = animation_of(tmp_path / name, map(numbered, range(12)), duration=delays)
    shown = numbers(path, 10)
    assert (sorted(set(shown)), shown[:5], shown[7:]) == (
        list(range(12)),
        list(range(5)),
        list(range(5, 12)),
    )
    assert duration(path) == pytest.approx(1.4, abs=0.03)
    assert numbers(Excerpt(path, 0.8, 1.1), 10) == [6, 7, 8]


def test_a_bad_animation_is_refused(tmp_path):
    path = animation_of(tmp_path / "a.webp", map(numbered, range(12)), duration=40)
    whole = path.read_bytes()
    path.write_bytes(whole[:-20])
    assert_refused(path, "cut off")
    path.write_bytes(whole[:60] + bytes(len(whole) - 60))
    assert_refused(path, "damaged")
    path.write_bytes(whole[:24] + (9000).to_bytes(3, "little") + whole[27:])
    assert_refused(path, "limit of 8192")


def test_numbered_animations_are_clips_and_not_frames(tmp_path):
    (folder := tmp_path / "wave").mkdir()
    names = "anna_1.webp", "anna_2.png", "anna_3.tif"
    paths = [animation_of(folder / name, map(numbered, range(8))) for name in names]
    assert scan(tmp_path).clips == expand([folder]) == expand([folder], stills=True) == paths


def test_reading_a_video_does_not_load_pillow(tmp_path):
    code = "import sys, eded.host.video as v; v.probe(sys.argv[1]); print('PIL' in sys.modules)"
    command = [sys.executable, "-c", code, encode(tmp_path / "a.mp4")]
    assert subprocess.check_output(command, text=True).strip() == "False"


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_a_thumbnail_in_the_first_stream_is_passed_over(tmp_path, name):
    with av.open(str(tmp_path / name), "w") as container:
        thumbnail = container.add_stream("mjpeg", 25, width=128, height=96, pix_fmt="yuvj420p")
        thumbnail.disposition = av.stream.Disposition.default.value
        film = container.add_stream("libx264", 25, width=64, height=48)
        for stream, count in ((thumbnail, 1), (film, 12)):
            for number in range(count):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(numbered(number), "gray")))
            container.mux(stream.encode(None))
    assert probe(tmp_path / name).width == 64
    assert numbers(tmp_path / name) == list(range(12))


def test_numbered_photos_get_no_label_in_silence(model_path, tmp_path):
    scenes = np.random.default_rng(0).integers(0, 256, (9, 6, 8), np.uint8)
    folder = folder_of(tmp_path / "photos", [cv2.resize(scene, (160, 120)) for scene in scenes])
    (line,) = run("predict", model_path, folder).stderr.splitlines()
    assert line.startswith(f"{folder}: its images look like separate photos")


def test_frames_with_a_cut_or_with_noise_are_not_taken_for_photos(tmp_path):
    cut = [*gesture_clip("wave", 1)[:5], *gesture_clip("circle", 2)[:5]]
    dark = np.random.default_rng(0).integers(0, 40, (9, 48, 64), np.uint8)
    with warnings.catch_warnings(action="error"):
        for name, frames in {"cut": cut, "dark": dark}.items():
            assert len(numbers(folder_of(tmp_path / name, frames))) == len(frames)
