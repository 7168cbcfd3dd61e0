import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eded.golden import Config
from eded.host.cpu.scaling import scaled as stream
from eded.host.cpu.scaling import scaler
from tests.scenes import noise


def scaled(frame):
    size = frame.shape[::-1]
    return scaler(size, Config().fit_frame(*size))(frame)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(height=st.integers(160, 700), width=st.integers(160, 700))
def test_shrinking_averages_areas(height, width):
    (frame,) = noise(1, height, width)
    got = scaled(frame)
    wanted = cv2.resize(frame, got.shape[::-1], interpolation=cv2.INTER_AREA)
    assert cv2.absdiff(got, wanted).max() <= 2


@pytest.mark.parametrize("shape", [(1, 1), (9, 17), (31, 33), (48, 64), (100, 3)])
def test_enlarging_is_bilinear(shape):
    (frame,) = noise(1, *shape)
    got = scaled(frame)
    assert cv2.absdiff(got, cv2.resize(frame, got.shape[::-1])).max() <= 2


@pytest.mark.parametrize("shape", [(144, 180), (2160, 3840), (5, 8192), (7, 7)])
def test_white_stays_white(shape):
    assert (scaled(np.full(shape, 255, np.uint8)) == 255).all()


def test_a_frame_at_the_working_size_is_untouched():
    (frame,) = noise(1, 120, 160)
    assert (scaled(frame) == frame).all()


def test_every_machine_gets_the_same_pixels():
    frame = (np.arange(144 * 180) ** 2 % 251).astype(np.uint8).reshape(144, 180)
    assert zlib.crc32(scaled(frame).tobytes()) == 3033992452


@pytest.mark.parametrize(
    "view", [np.s_[:], np.s_[:, 3:-5, 7:], np.s_[:, ::-1], np.s_[:, :, ::-2], np.s_[:, :, :9]]
)
def test_reading_ahead_and_a_frames_layout_change_nothing(view):
    frames = np.array(noise(70, 144, 180))[view]
    wanted = [scaled(frame.copy()) for frame in frames]
    assert np.array_equal(list(stream(frames, Config(), ahead=True)), wanted)


def test_a_live_source_is_not_read_ahead():
    source = iter(noise(3, 144, 180))
    next(stream(source, Config()))
    assert len(list(source)) == 2


def test_a_frame_of_another_size_is_refused():
    with pytest.raises(ValueError, match="one size"):
        list(stream([*noise(1, 144, 180), *noise(1, 100, 180)], Config(), ahead=True))
