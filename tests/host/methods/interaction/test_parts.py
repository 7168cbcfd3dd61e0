from fractions import Fraction
from itertools import combinations, pairwise, product

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from eded.host.features.pairs.linking import linked
from eded.host.features.pairs.looks import TRACK_SIZE, hog_3d, pooled
from eded.host.features.pairs.objectness import Objectness
from eded.host.features.pairs.segments import segment
from eded.host.features.pairs.tracks import person_tracks
from eded.host.features.people.shots import shots
from eded.host.features.trajectories.frame_pairs import FramePair
from eded.host.methods.interaction.selection import Candidates, Energy
from eded.host.methods.interaction.trws import minimise
from eded.host.methods.interaction.views import interactions, nearest_people, relations
from tests.host.methods.interaction.made import overlap, scene

quick = settings(max_examples=40, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32 - 1)


def problem(seed, nodes, labels, edges):
    """Its costs, the solver's answer, and the energy of every labelling."""
    random, edges = np.random.default_rng(seed), np.array(list(edges), int).reshape(-1, 2)
    unary = random.normal(size=(nodes, labels)).astype(np.float32)
    pairs = random.normal(size=(len(edges), labels, labels)).astype(np.float32)
    every = np.array(list(product(range(labels), repeat=nodes)))
    energies = unary[np.arange(nodes), every].sum(axis=1)
    energies += pairs[np.arange(len(edges)), every[:, edges[:, 0]], every[:, edges[:, 1]]].sum(
        axis=1
    )
    return minimise(unary, edges, pairs), energies.reshape([labels] * nodes)


@quick
@given(seeds, st.integers(1, 6), st.integers(1, 4))
def test_the_solver_equals_brute_force_on_chains(seed, nodes, labels):
    found, energies = problem(seed, nodes, labels, pairwise(range(nodes)))
    assert energies[tuple(found.labels)] == energies.min()
    assert found.bound == pytest.approx(energies.min(), abs=1e-4)


def test_on_complete_graphs_the_solver_brackets_brute_force_and_mostly_equals_it():
    exact = 0
    for seed in range(100):
        found, energies = problem(seed, 5, 4, combinations(range(5), 2))
        assert found.energy == pytest.approx(energies[tuple(found.labels)], abs=1e-4)
        assert found.bound <= energies.min() + 1e-4
        exact += energies[tuple(found.labels)] == energies.min()
    assert exact >= 70


@pytest.mark.parametrize("edge", [(1, 0), (0, 2), (-1, 1)])
def test_the_solver_refuses_an_edge_that_it_cannot_follow(edge):
    with pytest.raises(ValueError, match="later"):
        minimise(np.zeros((2, 3)), np.array([edge]), np.zeros((1, 3, 3)))


@quick
@given(seeds, st.integers(2, 40))
def test_segments_are_the_parts_that_strong_edges_leave(seed, count):
    random = np.random.default_rng(seed)
    edges, strong = random.integers(count, size=(count, 2)), random.random(count) < 0.4
    labels = segment(count, edges, np.uint8(255) * strong, 100, 1)
    weak = coo_array((np.ones(sum(~strong)), edges[~strong].T), shape=(count, count))
    total, wanted = connected_components(weak, directed=False)
    assert len(set(zip(labels, wanted, strict=True))) == total == labels.max() + 1


@pytest.mark.parametrize("number", range(4))
def test_an_object_is_among_the_best_few_windows(number):
    made = scene("high", number)
    boxes, scores = Objectness(made.frames[0]).windows(12)
    assert overlap(boxes, made.thing[0]).max() > 0.6
    assert 1 >= scores[0] >= scores[-1] >= 0


def test_detections_keep_two_people_apart_where_the_flow_has_lost_one():
    frame = np.zeros((240, 320), np.uint8)
    pairs = [FramePair(frame, frame, np.zeros((120, 160, 2), np.float32), False)] * 8
    boxes = np.array(
        [(x, 50, 30, h) for n in range(3) for x, h in ((240, 90), (35 * n, 120))], float
    )
    people = {"boxes": boxes, "scores": np.ones(6), "keys": np.arange(6) // 2}
    runner, bystander = person_tracks(people, np.array([0, 4, 8]), pairs)
    assert np.allclose(runner[:, 0], np.linspace(0, 70, 9)) and (bystander[:, 0] == 240).all()


def test_linking_follows_by_its_looks_a_growing_ball_that_the_flow_has_lost():
    keys, looks = np.array([0, 4, 8]), np.eye(2, dtype=np.float32)
    ball = np.array([(20 * n, 50, 10 + n, 10 + n) for n in range(9)], np.float32)
    boxes = np.array([(ball[key], (5, 50, 10, 10)) for key in keys], np.float32)
    regions = [{"boxes": each, "looks": looks, "prior": np.array([0.2, 0.1])} for each in boxes]
    found = linked(regions, keys, boxes.reshape(-1, 1, 4).repeat(9, axis=1), 100)
    assert np.allclose(found["objects"], [ball, [(5, 50, 10, 10)] * 9])
    assert np.allclose(found["looks"], looks)


def test_a_scene_that_was_filmed_many_times_does_not_impose_its_backdrop():
    """All show the object. Two scenes of many clips also share a backdrop, which looks likelier."""
    groups, (thing, shared, *own) = [0] * 12 + [1] * 12 + [2, 3, 4], np.eye(7, dtype=np.float32)
    looks = [np.array([thing, shared if group < 2 else own[group]]) for group in groups]
    clips = [
        Candidates(each, np.zeros((2, 4)), np.array([0, -0.5]), True, group)
        for each, group in zip(looks, groups, strict=True)
    ]
    assert not Energy(clips, [], np.random.default_rng(0)).lowest(np.arange(len(clips))).any()


def test_pooling_is_the_mean_of_the_pixels_in_a_box():
    cells = np.random.default_rng(0).random((4, 5, 3), np.float32)
    pixels = cells.repeat(8, axis=0).repeat(8, axis=1)
    got = pooled(cells, 8, np.array([[3, 5, 20, 9], [30, 20, 50, 50]]))
    assert np.allclose(
        got, [pixels[5:14, 3:23].mean((0, 1)), pixels[20:, 30:].mean((0, 1))], atol=1e-5
    )


def test_3d_hog_tells_the_way_things_move_within_a_track_and_not_the_way_it_does():
    noise = np.random.default_rng(0).uniform(0, 255, (100, 140))
    picture = cv2.GaussianBlur(noise, (0, 0), 2).astype(np.uint8)

    def described(speed, followed):
        track = np.array([(50 + followed * n, 25, 40, 50) for n in range(6)], float)
        return hog_3d([np.roll(picture, speed * n, axis=1) for n in range(6)], track)

    assert described(0, 0).shape == (TRACK_SIZE,)
    assert np.allclose(described(0, 0), described(2, 2), atol=1e-3)
    assert abs(described(1, 0) - described(-1, 0)).sum() > 0.5 * described(1, 0).sum()


@quick
@given(seeds, st.floats(0.1, 10))
def test_relations_do_not_depend_on_the_camera(seed, zoom):
    random = np.random.default_rng(seed)
    thing, person = random.uniform(1, 50, (2, 5, 4))
    shift = np.hstack([random.uniform(-99, 99, (5, 2)), np.zeros((5, 2))])
    assert np.allclose(
        relations(thing, person), relations(zoom * thing + shift, zoom * person + shift)
    )


def test_the_interaction_holds_the_nearest_and_farthest_place_and_the_way_of_moving():
    rising = np.array([[(35, 35 - 10 * n, 10, 10) for n in range(3)]], float)
    (own,) = interactions(relations(rising, np.array([0.0, 0, 30, 40])), np.array([0, 0.25, 0.5]))
    assert np.allclose(own[[0, 1, 3, 4]], [0.5, 0, 0.5, 0.4])
    assert own[6] == own[10] > 0 == own[7:10].max()


def test_an_object_belongs_to_the_nearest_person():
    people = np.array([[(0, 0, 50, 90)], [(100, 0, 20, 40)]])
    things = np.array([[(x, 10, 8, 8)] for x in (10, 55, 85)])
    assert nearest_people(things, people).tolist() == [0, 0, 1]


@quick
@given(st.integers(1, 130), st.sampled_from([1, 12, 30, 60]))
def test_shots_hold_every_frame_once_and_each_has_key_frames(count, rate):
    frames = [(n / rate, np.zeros((96, 96), np.uint8)) for n in range(count)]
    cut = list(shots(frames, Fraction(rate), 96 * 96))
    assert [time for shot in cut for time in shot.times] == [time for time, _ in frames]
    for shot in cut:
        keys = shot.keys(3).tolist()
        assert keys and keys == sorted(set(keys) & set(range(len(shot.followed))))
        assert len(shot.frames) <= max(2.25 * rate, 28)
