"""The tuned path equals the golden model at every stage that it gives out."""

import tracemalloc
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import cycle, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eded import golden
from eded.golden import DEFAULT, Config
from eded.golden.matching import similarity
from eded.host.backends import open_backend
from eded.host.cpu.matching import Matcher
from eded.host.cpu.pipeline import code_runs, patch_runs, step_runs
from eded.host.dataset import scan
from eded.host.model import Model
from eded.host.video.frames import working_frames
from tests import scenes


def jolting(frames, height, width, seed):
    """Shifts up to and beyond those that the camera stage can find."""
    return scenes.moving(frames, height, width, seed, shake=4)


def faint(frames, height, width, seed):
    """Levels near the default thresholds."""
    return scenes.shaking(frames, height, width, seed) // 8 + 100


def flickering(frames, height, width, seed):
    """Rolling bands, deep enough to reach black and white."""
    phase = np.arange(height)[:, None] / 3 + np.arange(frames)[:, None, None]
    lit = scenes.moving(frames, height, width, seed) * 1.5 + 60 * np.sin(phase)
    return lit.clip(0, 255).astype(np.uint8)


SCENES = [
    *(scenes.moving, scenes.shaking, jolting, faint, flickering),
    *(scenes.noise, scenes.saturated, scenes.blank),
]
SIDES = st.integers(4, 21).map(lambda eighths: 8 * eighths)
CONFIGS = st.builds(
    Config,
    prototypes=st.sampled_from([1, 2, 63, 64, 65, 130]),
    background=st.sampled_from(["eded", "ded"]),
    stabilise=st.booleans(),
    edge_threshold=st.sampled_from([32, 0, 255]) | st.integers(0, 255),
    change_threshold=st.sampled_from([8, 0, 255]) | st.integers(0, 40),
    min_patch_bits=st.sampled_from([24, 1, 255]),
    states=st.integers(1, 4),
    adapt=st.booleans(),
    deflicker=st.booleans(),
    row_gain=st.booleans(),
)


def assert_equal(stage, got, wanted):
    assert got.shape == np.shape(wanted), stage
    assert not (wrong := np.argwhere(got != wanted).tolist()), f"{stage} differs at {wrong[0]}"


def assert_equals_golden(clip, config, run_steps=16):
    wanted = defaultdict(list)
    for stage, output in golden.describe(clip, config):
        wanted[stage].append(output)
    steps = list(step_runs(clip, config, run_steps))
    patches = np.concatenate([run.cut() for run in patch_runs(steps, config.min_patch_bits)])
    assert_equal("codes", np.concatenate(list(code_runs(clip, config, run_steps))), wanted["codes"])
    assert_equal("pooled", np.concatenate(steps), wanted["pooled"])
    assert_equal("patches", patches, np.concatenate(wanted["patches"]))

    rule = {"hop": 1 + run_steps % 2, "event_threshold": -(1 << 20), "rest": 1}
    model = Model(config, scenes.parameters(clip, config, **rule), (0, 1, 2), Fraction(25))
    with open_backend("cpu", model) as cpu, open_backend("golden", model) as reference:
        results = [[each.run(iter(clip)), *each.follow(iter(clip))] for each in (cpu, reference)]
    for got, expected in zip(*results, strict=True):
        assert_equal("matches", got.matches, expected.matches)
        assert_equal("scores", got.scores, expected.scores)
        assert got.label == expected.label


@pytest.mark.parametrize("scene", SCENES)
@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(
    config=CONFIGS,
    shape=st.tuples(st.integers(7, 12), SIDES, SIDES),
    seed=st.integers(0, 99),
    run_steps=st.integers(1, 4),
)
def test_any_scene_size_and_setting(scene, config, shape, seed, run_steps):
    assert_equals_golden(scene(*shape, seed), config, run_steps)


@pytest.mark.parametrize("size", [(1024, 32), (32, 1024)])
@pytest.mark.parametrize("brightness", [0, 128])
def test_the_longest_sides(size, brightness):
    assert_equals_golden(scenes.shaking(7, *size) | brightness, replace(DEFAULT, prototypes=3))


def test_the_most_prototypes():
    assert_equals_golden(scenes.moving(8, 40, 48), Config(prototypes=4096))


@pytest.mark.parametrize("name", ["weizmann", "ut-interaction", "jhmdb"])
def test_real_clips(real_data, name):
    clips, config = scan(real_data / name).clips, replace(DEFAULT, prototypes=70)
    for clip in clips[:: len(clips) // 3]:
        assert_equals_golden(list(islice(working_frames(clip, config, Fraction(25)), 36)), config)


def test_a_full_patch_does_not_overflow_the_counters():
    full = np.full((1, 4, 4, 3), 0xFFFF, np.uint16)
    assert Matcher(full).best_matches(full) == [golden.config.MAX_MATCH]


@pytest.mark.parametrize("density", [0.05, 0.3, 0.9, 0.995])
def test_any_bits_are_matched_and_the_last_best_patch_wins(density):
    bits = np.random.default_rng(0).random((40 + 257, 768)) < density
    patches, prototypes = np.split(np.packbits(bits).view(np.uint16).reshape(-1, 4, 4, 3), [40])
    prototypes[:40] |= patches
    matches, winners = Matcher(prototypes).by_step(patches, np.array([0, 0, 15, 40]))
    assert not matches[0].any()
    for step, some in enumerate(np.split(patches, [15]), 1):
        each = np.array([similarity(patch, prototypes) for patch in some])
        assert_equal("matches", matches[step], each.max(axis=0).clip(0))
        last_best = len(some) - 1 - each[::-1].argmax(axis=0)
        assert_equal("winners", winners[step], last_best * (each.max(axis=0) >= 0))


@pytest.mark.parametrize("width", [120, 128, 136, 256])
def test_motion_at_the_right_edge_leaves_the_left_alone(width):
    for scene in (scenes.noise, scenes.moving):
        assert_equals_golden(scene(9, 32, width, 0), Config(prototypes=2, change_threshold=100))


def test_a_clip_is_not_affected_by_those_before_it():
    clips = [
        scene(frames, 40, width, frames)
        for scene, frames, width in [
            *[(faint, 70, 48), (scenes.moving, 8, 48), (scenes.noise, 3, 48)],
            *[(scenes.moving, 66, 48), (faint, 9, 56), (scenes.blank, 7, 56)],
        ]
    ]
    config = replace(DEFAULT, prototypes=5)
    model = Model(config, scenes.parameters(clips[1], config), (0, 1, 2), Fraction(25))
    with open_backend("cpu", model) as cpu:
        with pytest.raises(ValueError, match="one size"):
            cpu.run([*clips[0], clips[4][0]])
        for clip in clips:
            got, wanted = cpu.run(clip), golden.recognise(clip, config, model.parameters)
            assert_equal("matches", got.matches, wanted.matches)
            assert_equal("scores", got.scores, wanted.scores)


def test_places_say_where_each_patch_was_cut():
    clip, config = scenes.moving(21, 48, 64), Config()
    field = np.pad(scenes.outputs(clip, config, "pooled"), [(0, 0), (1, 1), (1, 1)])
    starts = set()
    for run in patch_runs(step_runs(clip, config, 2), config.min_patch_bits):
        for patch, (step, y, x) in zip(run.cut(), run.places(), strict=True):
            assert (patch == field[step : step + 3, y : y + 4, x : x + 4].transpose(1, 2, 0)).all()
            starts.add(step)
    assert starts == set(range(8))


@pytest.mark.parametrize("shapes", [[(36, 32)], [(24, 32)], [(32, 32), (32, 40)]])
def test_frames_of_a_wrong_size_are_refused(shapes):
    with pytest.raises(ValueError, match="frame"):
        list(code_runs([np.zeros(shape, np.uint8) for shape in shapes], Config()))


def test_memory_does_not_grow_with_length(model_path):
    clip = scenes.moving(32, 120, 160)

    def peak(frames):
        tracemalloc.start()
        try:
            cpu.run(frame.copy() for frame in islice(cycle(clip), frames))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    with open_backend("cpu", Model.load(model_path)) as cpu:
        short = peak(200)
        assert peak(10_000) < 1.1 * short
