import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eded.host.cpu.deep_luma import from_deep_luma
from eded.host.cpu.luma import from_luma
from eded.host.cpu.turning import transposed

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
FULL_RANGE = np.rint((np.arange(256) - 16) * 255 / 219).clip(0, 255)


@pytest.mark.parametrize("width", [1, 256])
def test_every_level_is_stretched_to_the_nearest(width):
    got = from_luma(bytes(range(256)), width, (256 // width, width), stretch=True)
    assert np.array_equal(got.ravel(), FULL_RANGE)


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("stretch", [True, False])
def test_every_deep_level_goes_to_the_nearest_of_256(bits, stretch):
    levels = np.arange(40 * 128, dtype=np.uint16).reshape(-1, 40)  # some are out of range
    plane, top = np.pad(levels, [(0, 0), (0, 8)]), (1 << bits) - 1
    exact = (levels / (1 << bits - 8) - 16) * 255 / 219 if stretch else levels / top * 255
    got = from_deep_luma(plane, 96, levels.shape, bits, stretch)
    assert abs(got - exact.clip(0, 255)).max() < 0.505
    with pytest.raises(ValueError, match="cannot hold"):
        from_deep_luma(plane[:-1], 96, levels.shape, bits, stretch)


@quick
@given(st.integers(1, 9), st.integers(1, 100), st.integers(0, 40), st.booleans())
def test_a_planes_padding_is_left_out(height, width, padding, stretch):
    plane = np.random.default_rng(0).integers(0, 256, (height, width + padding), np.uint8)
    wanted = (FULL_RANGE[plane] if stretch else plane)[:, :width]
    assert np.array_equal(from_luma(plane, width + padding, (height, width), stretch), wanted)


def test_a_plane_that_is_too_small_is_refused():
    with pytest.raises(ValueError, match="cannot hold"):
        from_luma(bytes(127), 64, (2, 64), stretch=False)


@quick
@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([1, -1]), st.sampled_from([1, -1]))
def test_transposing(height, width, down, across):
    picture = np.random.default_rng(0).integers(0, 256, (height, width), np.uint8)[::down, ::across]
    assert np.array_equal(transposed(picture), picture.T)
