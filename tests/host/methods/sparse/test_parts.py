from fractions import Fraction

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import sparse_encode

from eded.host.encoding.norms import l2_normalised
from eded.host.features.energies import filters, outlines, windows
from eded.host.features.energies.extractor import Energies
from eded.host.features.energies.stabilising import camera_shift
from eded.host.features.energies.windows import Scale, mirror_cells, volume_of
from eded.host.features.prepared import checked
from eded.host.learning.mirroring import swap_halves
from eded.host.methods.sparse import bank
from eded.host.methods.sparse.coding import sparse_codes
from eded.host.methods.sparse.dictionary import learn_dictionary
from eded.host.methods.sparse.model import JointDictionary, anchored
from eded.host.methods.sparse.templates import Decorrelation, Templates
from eded.host.methods.sparse.whitening import Whitening
from tests.host.methods.sparse.clips import clip, fitted

RATE = Fraction(25)
SEEDS = st.integers(0, 2**32 - 1)
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def texture(seed, side=200):
    noise = np.random.default_rng(seed).normal(128, 120, (side, side))
    return cv2.GaussianBlur(noise, (0, 0), 1.2).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def front():
    return fitted(["circle", "swipe-left"]).model_.front


@quick
@given(SEEDS, st.integers(1, 60), st.integers(1, 30), st.floats(0.001, 0.5), st.floats(0, 5))
def test_codes_meet_the_conditions_of_the_lasso(seed, count, size, sparsity, likeness):
    random = np.random.default_rng(seed)
    atoms = l2_normalised(random.normal(size=(count, size)) + likeness * random.normal(size=size))
    atoms = np.concatenate([atoms, atoms[:2], np.zeros((1, size))])
    vectors = l2_normalised(random.normal(size=(5, size)))
    codes = sparse_codes(atoms @ atoms.T, vectors @ atoms.T, sparsity)
    slopes = (vectors - codes @ atoms) @ atoms.T
    assert abs(slopes).max() <= sparsity + 1e-5
    assert slopes[codes != 0] == pytest.approx(sparsity * np.sign(codes[codes != 0]), abs=1e-5)


def test_codes_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    atoms, vectors = (
        l2_normalised(random.normal(size=(60, 40))),
        l2_normalised(random.normal(size=(8, 40))),
    )
    wanted = sparse_encode(vectors, atoms, algorithm="lasso_lars", alpha=0.05)
    assert sparse_codes(atoms @ atoms.T, vectors @ atoms.T, 0.05) == pytest.approx(wanted, abs=1e-4)


def planted(random, atoms, count):
    """Vectors that each mix two atoms."""
    picks = random.permuted(np.tile(np.arange(len(atoms)), (count, 1)), axis=1)[:, :2]
    return l2_normalised(
        atoms[picks[:, 0]] + random.uniform(0, 0.6, (count, 1)) * atoms[picks[:, 1]]
    )


def error(dictionary, vectors):
    atoms = dictionary.atoms
    rebuilt = sparse_codes(atoms @ atoms.T, vectors @ atoms.T, 0.01) @ atoms
    return np.square(vectors - rebuilt).sum(axis=1).mean()


def test_learning_finds_planted_atoms_in_noise():
    random = np.random.default_rng(0)
    atoms = l2_normalised(random.normal(size=(5, 60)))
    vectors = l2_normalised(planted(random, atoms, 300) + random.normal(0, 0.06, (300, 60))).astype(
        "f4"
    )
    found = learn_dictionary(vectors, 8, 0.2, seed=0).atoms
    assert (atoms @ vectors.T).max() < 0.96
    assert abs(atoms @ found.T).max(axis=1).min() > 0.96


def test_a_full_dictionary_takes_in_new_vectors_and_remembers_the_old():
    random = np.random.default_rng(0)
    atoms = l2_normalised(random.normal(size=(4, 40)))
    old, new = (
        l2_normalised(planted(random, own, 40) + random.normal(0, 0.02, (40, 40))).astype("f4")
        for own in (atoms[:2], atoms[2:])
    )
    first = learn_dictionary(old, 5, 0.05, seed=0)
    second = learn_dictionary(new, 5, 0.05, seed=0, past=first)
    assert (len(second.atoms), second.clips) == (5, 80)
    assert error(first, new) > 0.5
    assert max(error(second, new), error(second, old)) < 0.1


def test_the_error_rule_measures_each_class_s_reconstruction():
    random = np.random.default_rng(0)
    vectors = l2_normalised(random.normal(size=(13, 20))).astype("f4")
    dictionaries = [learn_dictionary(own, 3, 0.05, 0) for own in (vectors[:5], vectors[5:10])]
    joint, tried = (
        JointDictionary(dictionaries, np.array([True, False]), swap_halves),
        vectors[10:],
    )
    whole = anchored(tried)
    assert joint.owners.tolist() == [0] * 3 + [1] * 6
    codes = sparse_codes(joint.atoms @ joint.atoms.T, whole @ joint.atoms.T, 0.05)
    left = [whole - (codes * (joint.owners == target)) @ joint.atoms for target in (0, 1)]
    wanted = np.square(whole).sum(axis=1, keepdims=True) - np.square(left).sum(axis=2).T
    assert joint.evidence(tried, 0.05, "error") == pytest.approx(wanted, abs=1e-5)


@quick
@given(SEEDS, st.integers(2, 40), st.integers(1, 30))
def test_whitening_and_mirroring_can_swap_places(seed, count, half):
    vectors = np.random.default_rng(seed).normal(size=(count + 3, 2 * half)).astype("f4")
    whitening = Whitening.fit(vectors[3:], np.arange(count) % 2, swap_halves)
    wanted = swap_halves(whitening.apply(vectors[:3]))
    assert whitening.apply(swap_halves(vectors[:3])) == pytest.approx(wanted, abs=2e-3)


@pytest.mark.parametrize("speed", [1, 2])
@pytest.mark.parametrize(("way", "x", "y"), [(0, 1, 0), (1, -1, 0), (2, 0, 1), (3, 0, -1)])
def test_a_drifting_texture_has_most_energy_at_its_own_velocity(speed, way, x, y):
    frames = [np.roll(texture(0, 64), (t * speed * y, t * speed * x), (0, 1)) for t in range(7)]
    shares = filters.pure_shares(filters.energies(np.float32(frames)))
    assert shares.mean(axis=(0, 1)).argmax() == way + 4 * (speed - 1)


def test_a_pan_is_taken_out_but_an_actor_before_a_blank_wall_is_not():
    def mass(frames):
        with volume_of(Energies().extract(np.array(frames), RATE)) as volume:
            return sum(each.masses.sum() for each in Scale(1, 1, 90, 0.02).windows(volume))

    scene, wall = texture(1), np.full((14, 110, 146), 90, np.uint8)
    for time, frame in enumerate(wall):
        frame[30:80, 30 + 2 * time : 70 + 2 * time] = scene[:50, :40]
    assert not camera_shift(wall[0], wall[1]).any()
    assert (
        mass([scene[time : time + 110, 2 * time :][:, :146] for time in range(14)]) < mass(wall) / 4
    )


def test_a_mirrored_clip_gives_the_mirrored_vector(front):
    frames = clip("swipe-left", 5)
    plain, image = (
        front.vector(checked(each), RATE) for each in (frames, frames[..., ::-1].copy())
    )
    assert np.linalg.norm(front.mirror(plain[None])[0] - image) < np.linalg.norm(plain - image) / 20


@pytest.mark.parametrize("way", range(6))
def test_stripes_have_their_own_orientation_whatever_their_contrast(way):
    y, x = np.mgrid[:63, :63]
    stripes = np.sin((x * np.cos(way * np.pi / 6) + y * np.sin(way * np.pi / 6)) / 2)
    dim, bright = (outlines.shares(np.float32(c * stripes)).mean(axis=(0, 1)) for c in (50, 120))
    assert dim.argmax() == way
    assert dim == pytest.approx(bright, abs=0.05)


def test_correlations_are_normalised_products_of_whole_windows():
    with volume_of(Energies().extract(clip("circle", 5), RATE)) as volume:
        (found,) = Scale(1, 1, 20).windows(volume)
    every = found.cut(np.arange(len(found.masses)))
    both = np.concatenate([every[::9], mirror_cells(every[::9])])
    tried, templates = (each.reshape(len(each), -1).astype(float) for each in (every, both))
    faint = 0.06 * 255**2 * 96
    lengths = [np.sqrt(np.square(each).sum(axis=1) + faint) for each in (tried, templates)]
    wanted = tried @ templates.T / np.outer(*lengths)
    plain = Templates(every[::9], None).correlations(found.cells, found.corners)
    assert plain == pytest.approx(wanted, abs=1e-5)

    sharp = Templates(every[::9], Decorrelation.fit(every)).correlations(found.cells, found.corners)
    assert sharp.argmax(axis=0)[: len(both) // 2].tolist() == list(range(0, len(every), 9))
    assert abs(sharp).mean() < 0.15 < 0.4 < plain.mean()


@quick
@given(SEEDS, st.integers(3, 40))
def test_a_larger_and_slower_action_gives_the_same_windows_at_its_own_scale(seed, length):
    def found(cells, scale):
        with volume_of([{"cells": cells}]) as volume:
            return np.concatenate(
                [each.cut(np.arange(len(each.masses))) for each in scale.windows(volume)]
            )

    cells = np.random.default_rng(seed).integers(0, 256, (length + 1, 5, 7, 16), np.uint8)
    larger = cells.repeat(3, axis=0).repeat(2, axis=1).repeat(2, axis=2)
    np.testing.assert_equal(found(larger, Scale(2, 3, 5)), found(cells, Scale(1, 1, 5)))


def test_a_vector_does_not_depend_on_how_the_clip_is_streamed(front, monkeypatch):
    frames = checked(np.concatenate([clip("circle", 5), clip("wave", 5)]))
    whole = front.vector(frames, RATE)
    monkeypatch.setattr(windows, "_BLOCK_STEPS", 1)
    monkeypatch.setattr(windows, "_HELD_BYTES", 1)
    monkeypatch.setattr(bank, "_HELD_STEPS", 1)
    assert front.vector(frames, RATE) == pytest.approx(whole, abs=1e-4)


def test_a_group_that_cannot_tell_the_classes_apart_counts_for_little(front):
    random, targets = np.random.default_rng(0), np.arange(40) % 2
    vectors = random.normal(size=(40, 20, 3, 8)).astype("f4")
    vectors[:, :, 1] += targets[:, None, None]
    weighed, scaled = front.weighed(vectors.reshape(40, -1), targets, np.ones(2, bool))
    shares = (scaled.reshape(vectors.shape) / vectors).mean(axis=(0, 1, 3))
    assert shares == pytest.approx([0, 1, 0], abs=0.1)
    frames = checked(clip("circle", 5))
    old, new = (each.vector(frames, RATE).reshape(20, 3, 8) for each in (front, weighed))
    assert new == pytest.approx(old * shares[:, None], abs=1e-5)
