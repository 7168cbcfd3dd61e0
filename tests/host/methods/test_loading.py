"""Fuzzing the loader with the pinned model of each method."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import eded
from eded.host.archive import array_bytes, parse_array, read_archive
from eded.host.methods import METHODS
from eded.host.video.gestures import gesture_clip

PINNED = {read_archive(p).method: p for p in Path(__file__).parents[1].rglob("format-1.eded")}


def damage(path, random):
    """A model file with one array cut, retyped or filled with nonsense, or one setting changed."""
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    if random.random() < 0.5:
        name = random.choice(list(members)[1:])
        array = parse_array(members[name])
        changed = [
            array[..., :-1],
            array[:0],
            array[None],
            array.astype(float),
            array * 0,
            ~array.view(np.uint8),
        ]
        changed[-1] = changed[-1].view(array.dtype)
        members[name] = array_bytes(changed[random.integers(len(changed))])
    else:
        header = node = json.loads(members["eded.json"])
        key = "settings"
        while isinstance(node[key], dict | list) and node[key] and random.random() < 0.9:
            node = node[key]
            keys = list(node) if isinstance(node, dict) else range(len(node))
            key = (
                "learned"
                if "learned" in keys and random.random() < 0.7
                else keys[random.integers(len(keys))]
            )
        node[key] = [None, -1, 0, 10**9, 0.5, "000", "x", [], {}][random.integers(9)]
        members["eded.json"] = json.dumps(header)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        for name, data in members.items():
            file.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize("method", METHODS)
def test_a_tampered_model_is_refused_in_a_line_or_still_answers(method, tmp_path):
    random, refused, model = np.random.default_rng(0), 0, eded.load(PINNED[method])
    clips = model.prepare([gesture_clip("wave", seed=0)[:10]])
    for _ in range(150):
        (tampered := tmp_path / "m").write_bytes(damage(PINNED[method], random))
        try:
            model = eded.load(tampered)
        except eded.EdedError as error:
            assert str(error).startswith(f"{tampered}: ") and "\n" not in str(error)
            refused += 1
        else:
            with np.errstate(all="ignore"):
                assert model.scores(clips).shape == (1, len(model.classes_))
    assert refused > 75
