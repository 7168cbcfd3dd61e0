from fractions import Fraction

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eded import Still
from eded.host.features.boxes import box_iou
from eded.host.features.regions import gloh
from eded.host.features.regions.detectors import DETECTORS
from eded.host.features.regions.extractor import Regions, steps_of
from eded.host.features.regions.motion import Motion, motion_vectors
from eded.host.features.regions.pyramid import pyramid
from eded.host.features.regions.steps import MOVE_LENGTH, RegionFeatures, matched_motion, mirrored
from tests.host.methods.forest import videos
from tests.host.methods.forest.videos import paste, texture


def runs(clip):
    return list(Regions().extract(clip, Fraction(25)))


def shifted(image, x):
    view = np.array([[1, 0, x], [0, 1, 0]], float)
    return cv2.warpAffine(image, view, image.shape[::-1], borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("name", DETECTORS)
def test_a_detector_finds_larger_regions_on_a_larger_shape_and_none_on_a_blank(name):
    def radius(side):
        image = np.full((160, 160), 200, np.uint8)
        image[80 - side : 80 + side, 80 - side : 80 + side] = 60
        found = DETECTORS[name](
            pyramid(cv2.GaussianBlur(image, (0, 0), side / 4) if name != "edges" else image)
        )
        assert np.abs(found[:, :2] - 80).max() < 2.5 * side
        return found[found[:, 3].argmax(), 2]

    assert radius(12) > 1.3 * radius(4)
    assert not len(DETECTORS[name](pyramid(np.full((40, 40), 90, np.uint8))))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), radius=st.floats(10, 20))
def test_a_descriptor_outlasts_scale_contrast_and_a_mirror_but_not_a_move(seed, radius):
    def described(image, x, y, radius):
        return gloh.describe(pyramid(image), np.float32([[x, y, radius]]))

    image = texture(seed, (80, 80), grain=8)
    own = described(image, 35, 42, radius).astype(int)
    same = [
        described(cv2.resize(image, (160, 160)), 70.5, 84.5, 2 * radius),
        described(255 - image // 2, 35, 42, radius),
        mirrored(described(image[:, ::-1], 44, 42, radius)),
    ]
    other = np.linalg.norm(own - described(image, 50, 30, radius))
    assert max(np.linalg.norm(own - each) for each in same) < other / 3


def test_mirrored_moves_are_those_of_the_mirrored_video():
    clip = videos.perform([(30, 30, ["right", "rise"] * 4)], seed=3)[0]
    own, image = (list(steps_of(runs(v)))[-1].moves for v in (clip, clip[:, :, ::-1]))
    places = image.regions * (-1, 1, 1) + (clip.shape[2] - 1, 0, 0)
    ours, theirs = np.nonzero(np.abs(own.regions[:, None] - places).max(axis=2) < 0.1)
    assert len(ours) > 10
    wanted = image.descriptors[theirs].astype(int)
    error = np.abs(mirrored(own.descriptors[ours]) - wanted)
    unmirrored = np.abs(own.descriptors[ours] - wanted)
    for part in (
        np.s_[:, : gloh.LENGTH],
        np.s_[:, gloh.LENGTH : MOVE_LENGTH],
        np.s_[:, MOVE_LENGTH:],
    ):
        assert error[part].mean() < unmirrored[part].mean() / 4


def test_two_planes_are_removed_and_the_actor_keeps_its_own_motion():
    wall, ground, actor = texture(1, (80, 200)), texture(2, (64, 200)), texture(3, (36, 24), 0, 99)
    earlier = paste(np.vstack([wall, ground]), actor, 90, 20)
    frame = paste(np.vstack([shifted(wall, 1.5), shifted(ground, -4)]), actor, 91.5, 23)
    motion = Motion.between(earlier, frame, compensate=True)
    scenery = np.ones(frame.shape, bool)
    scenery[15:64, 85:121] = False
    assert Motion.between(earlier, frame, compensate=False).change[scenery].mean() > 10
    assert motion.change[:70][scenery[:70]].mean() < 0.5
    assert motion.change[90:].mean() < 0.5
    own = motion_vectors([motion], np.float32([[103, 40, 1]]))[0, 0]
    np.testing.assert_allclose(own, (0, 3), atol=0.4)


def test_a_large_actor_on_a_blank_wall_is_not_taken_for_the_camera():
    wall, actor = np.full((100, 120), 220, np.uint8), texture(3, (70, 60), 0, 150)
    motion = Motion.between(paste(wall, actor, 28, 15), paste(wall, actor, 31, 15), True)
    own = motion_vectors([motion], np.float32([[60, 50, 1]]))[0, 0]
    np.testing.assert_allclose(own, (3, 0), atol=0.4)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_edges_before_a_noisy_sky_show_the_cameras_motion(seed):
    random, scene = np.random.default_rng(seed), np.full((144, 180), 120, np.uint8)
    for x, y in (12, 60), (156, 80), (70, 12), (100, 120):
        scene[y : y + 12, x : x + 12] = texture(x, (12, 12), 0, 255)
    earlier, frame = (
        (view + random.normal(0, 3, scene.shape)).clip(0, 255).astype(np.uint8)
        for view in (scene, shifted(scene, 2.5))
    )
    assert Motion.between(earlier, frame, True).changed.sum() < 100
    assert Motion.between(earlier, frame, True, plain_scenery=False).changed.sum() > 400


def test_an_arm_that_reaches_in_over_a_blank_wall_is_not_taken_for_the_camera():
    wall, arm = np.full((100, 120), 220, np.uint8), texture(3, (120, 30), 0, 150)
    motion = Motion.between(paste(wall, arm, 45, -10), paste(wall, arm, 48, -10), True)
    np.testing.assert_array_equal(motion.camera, np.eye(3))


def test_matches_follow_a_thin_fast_limb_over_clutter_along_which_flow_slides():
    errors = []
    for seed in range(6):
        wall, limb = texture(seed, (96, 128), 90, 255), texture(seed, (40, 5), 0, 40)
        frames = [paste(wall, limb, 30 + 12 * n, 28) for n in range(3)]
        (before, *_), (step, _, flow) = Regions().steps(frames)
        on_limb = np.float32([[56, y, 1] for y in (38, 48, 58)])
        both = flow, matched_motion(flow, step.moves, before.moves)
        errors.append([motion_vectors([each], on_limb)[:, 0] - (12, 0) for each in both])
    by_flow, by_matches = np.linalg.norm(errors, axis=-1).mean(axis=(0, 2))
    assert by_matches < 2.2 < by_flow


def test_the_estimated_box_covers_a_body_of_which_only_the_arm_moves():
    random, wall = np.random.default_rng(0), texture(0, (120, 120), 150, 190, grain=8)
    wall[20:100, 5:20] = 50  # as dark as the actor, but still
    body, frames = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (18, 70)), []
    for time in range(33):
        frame = paste(wall, np.full(body.shape, 50), 55 + 0.15 * np.sin(time / 5), 35, body)
        hand = (round(45 + 7 * np.sin(time / 2)), 22)
        frames.append(cv2.line(frame, (60, 44), hand, 50, 3) + random.integers(0, 2, wall.shape))
    (run,) = runs(np.array(frames, np.uint8))
    moves = RegionFeatures.joined([step.moves for step in steps_of([run])])
    assert moves.regions[:, 1].max() < 55
    assert np.median(box_iou(run["actors"], np.array([40, 20, 33, 85]))) > 0.75


def test_a_still_has_the_box_of_what_stands_out_or_else_of_all():
    picture = texture(0, (90, 120), 170, 190, grain=8)
    assert runs(Still(picture))[0]["actors"][0] == pytest.approx([0, 0, 120, 90])
    picture[20:70, 60:85] = 40
    assert box_iou(runs(Still(picture))[0]["actors"][0], np.array([60, 20, 25, 50])) > 0.85


def test_a_long_clip_comes_in_short_runs_that_lose_no_step():
    lengths = [len(run["actors"]) for run in runs(np.zeros((201, 32, 32), np.uint8))]
    assert sum(lengths) == 100
    assert 12 <= min(lengths) <= max(lengths) <= 36
