import numpy as np
import pytest

from eded.golden import Config

REFUSED = {
    "width": [24, 100, 1032, 160.0],
    "height": [24, 121, 1032],
    "prototypes": [0, 4097, True],
    "edge_threshold": [-1, 256],
    "change_threshold": [-1, 256, "8"],
    "min_patch_bits": [0, 256],
    "background": ["EDED", None],
    "stabilise": [1, "no"],
    "states": [0, 5],
    "adapt": [1],
    "deflicker": [None],
    "portrait": ["yes"],
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_setting_is_refused_by_name(name):
    for value in REFUSED[name]:
        with pytest.raises(ValueError, match=f"^{name} must be .*, not {value!r}$"):
            Config(**{name: value})


@pytest.mark.parametrize(
    ("picture", "working"),
    [
        ((640, 480), (160, 120)),
        ((180, 144), (152, 120)),
        ((1920, 1080), (160, 88)),
        ((1080, 1920), (64, 120)),
        ((4000, 10), (160, 32)),
        ((1, 1), (120, 120)),
    ],
)
def test_a_picture_is_fitted_in_about_its_own_shape(picture, working):
    assert Config().fit_frame(*picture) == working


@pytest.mark.parametrize(
    ("picture", "working"),
    [((480, 640), (120, 160)), ((1080, 1920), (88, 160)), ((1920, 1080), (160, 88))],
)
def test_with_portrait_an_upright_picture_has_the_frame_on_its_side(picture, working):
    assert Config(portrait=True).fit_frame(*picture) == working


def test_with_portrait_any_picture_fits_the_frame_one_way_or_the_other():
    rng = np.random.default_rng(0)
    for width, height in rng.integers(4, 40, (20, 2)) * 8:
        config = Config(int(width), int(height), portrait=True)
        for picture in rng.integers(1, 3000, (20, 2)):
            fitted = config.fit_frame(*picture)
            assert min(fitted) <= min(width, height)
            assert max(fitted) <= max(width, height)
            assert config.fit_frame(*picture[::-1]) == fitted[::-1]
