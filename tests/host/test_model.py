"""The model file."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import eded
from eded.host.archive import Archive, read_archive, write_archive
from eded.host.model import Model

# eded.Recognizer(prototypes=16), fitted to `sliding` at speeds 1 to 3 in each direction.
FORMAT_1 = Path(__file__).with_name("format-1.eded")
FORMAT_2 = Path(__file__).with_name("format-2.eded")
FORMAT_3 = Path(__file__).with_name("format-3.eded")


def sliding(dy, dx, frames=12):
    """A chequered square in motion. Nothing is random, so no library's update can change it."""
    t, y, x = np.ogrid[:frames, :120, :160]
    y, x = y - 45 - dy * t, x - 65 - dx * t
    inside = (y >= 0) & (y < 30) & (x >= 0) & (x < 30)
    return np.where(inside, 120 + (x // 7 + y // 9) % 2 * 100, 30).astype(np.uint8)


def flickering(frames):
    t, y, x = np.ogrid[: len(frames), :120, :160]
    return ((frames + x // 20 % 2 * 20) * (7 + (y // 9 + t) % 3) // 9).astype(np.uint8)


@pytest.mark.parametrize("backend", ["cpu", "golden"])
def test_a_format_1_model_always_gives_the_same_scores(backend):
    recognizer = eded.load(FORMAT_1, backend=backend)
    clips = [sliding(2, 0), sliding(0, -2), sliding(0, 2)]
    assert recognizer.predict(clips).tolist() == ["down", "left", "right"]
    assert recognizer.scores(clips).tolist() == [
        [57924, -1231, 295],
        [-1543, 59707, -1220],
        [-439, 2673, 54648],
    ]


def test_a_format_1_model_always_finds_the_same_event():
    (event,) = eded.load(FORMAT_1).detect(sliding(0, 2, frames=24))
    assert (event.label, event.start, event.end) == ("right", 0, 0.8)


def test_a_format_1_model_still_ignores_noise():
    noise = np.random.default_rng(0).normal(128, 12, (60, 120, 160)).astype(np.uint8)
    assert eded.load(FORMAT_1).predict([noise]).tolist() == ["none"]
    assert list(eded.load(FORMAT_1).detect(noise)) == []


@pytest.mark.parametrize("old", [FORMAT_1, FORMAT_2])
def test_an_old_model_is_saved_in_the_new_format_with_the_same_scores(old, tmp_path):
    eded.load(old).save(tmp_path / "copy")
    assert read_archive(tmp_path / "copy").version == 3
    clips = [sliding(2, 0), flickering(sliding(0, -2)), sliding(0, 0)]
    assert (eded.load(tmp_path / "copy").scores(clips) == eded.load(old).scores(clips)).all()


@pytest.mark.parametrize("backend", ["cpu", "golden"])
def test_a_format_2_model_always_gives_the_same_scores_and_event(backend):
    recognizer = eded.load(FORMAT_2, backend=backend)
    clips = [sliding(2, 0), sliding(0, -2), sliding(0, 2)]
    assert recognizer.predict(clips).tolist() == ["down", "left", "right"]
    assert recognizer.scores(clips).tolist() == [
        [83998, -100491, -78374],
        [-124296, 84238, -65081],
        [-61168, -43833, 74420],
    ]
    (event,) = recognizer.detect(np.pad(sliding(0, 2, 24), [(24, 24), (0, 0), (0, 0)], "edge"))
    assert (event.label, event.at) == ("right", 2.08)
    assert recognizer.scores([flickering(sliding(0, 2))]).tolist() == [[-40222, -31497, 71781]]


@pytest.mark.parametrize("backend", ["cpu", "golden"])
def test_a_format_3_model_always_gives_the_same_scores_and_event(backend):
    recognizer = eded.load(FORMAT_3, backend=backend)
    assert recognizer.scores([sliding(2, 0), flickering(sliding(0, 2))]).tolist() == [
        [79894, -96744, -109651],
        [-86459, -64651, 82664],
    ]
    (event,) = recognizer.detect(np.pad(sliding(0, 2, 24), [(24, 24), (0, 0), (0, 0)], "edge"))
    assert (event.label, event.at) == ("right", 2.16)


def test_saving_again_gives_the_same_bytes(tmp_path):
    eded.load(FORMAT_3).save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == FORMAT_3.read_bytes()


def test_the_container_holds_any_methods_arrays(tmp_path):
    arrays = {"means": np.arange(6, dtype=">f8").reshape(2, 3).T, "none": np.zeros((0, 4), bool)}
    write_archive(tmp_path / "m", Archive("other", {"depth": [1, "é"]}, arrays))
    archive = read_archive(tmp_path / "m")
    assert (archive.method, archive.settings) == ("other", {"depth": [1, "é"]})
    np.testing.assert_equal(archive.arrays, arrays)


def refusal(path):
    with pytest.raises(eded.EdedError) as caught:
        eded.load(path)
    name, _, cause = str(caught.value).partition(": ")
    assert name == str(path)
    assert "\n" not in cause
    return cause


def altered(path, change=lambda _: None, compression=zipfile.ZIP_STORED, source=FORMAT_1, **arrays):
    """A copy of a pinned model with its header changed, or arrays replaced or left out."""
    with zipfile.ZipFile(source) as file:
        members = {name: file.read(name) for name in file.namelist()}
    header = json.loads(members["eded.json"])
    change(header)
    members["eded.json"] = json.dumps(header).encode()
    members |= {f"{name}.npy": data for name, data in arrays.items()}
    with zipfile.ZipFile(path, "w", compression) as copy:
        for name, data in members.items():
            if data is not None:
                copy.writestr(name, data)
    return path


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def rule(**values):
    return lambda header: header["settings"]["rule"].update(values)


def setting(**values):
    return lambda header: header["settings"].update(values)


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"change": lambda header: header.update(format=4)}, "newer"),
        ({"change": lambda header: header.update(format="1")}, "format"),
        ({"change": lambda header: header.update(method="later")}, "upgrade"),
        ({"change": lambda header: header["settings"].pop("rate")}, "rate"),
        ({"change": lambda header: header["settings"]["config"].pop("width")}, "missing"),
        ({"change": lambda header: header["settings"]["config"].update(width=10**6)}, "width"),
        ({"change": lambda header: header["settings"]["config"].update(prototypes=9)}, "9 proto"),
        ({"change": setting(rate=[1, 0])}, "damaged"),
        ({"change": setting(rate=[10**9, 1])}, "rate"),
        ({"change": setting(classes=["a", "a", "b"])}, "different classes"),
        ({"change": setting(classes=["a", 1, None])}, "integers or all strings"),
        ({"change": setting(classes="abc")}, "list"),
        ({"change": setting(handed=[3])}, "handed"),
        ({"change": setting(handed=1)}, "damaged"),
        ({"change": setting(detection={"least_score": 0.5})}, "missing"),
        ({"change": setting(detection={"least_score": 0.5, "clip_unit": 0.0})}, "damaged"),
        ({"change": setting(detection={"least_score": 1e99, "clip_unit": 1.0})}, "range"),
        ({"source": FORMAT_2, "change": rule(gap=0)}, "gap"),
        ({"source": FORMAT_2, "change": rule(none=3)}, "class in the rule"),
        ({"source": FORMAT_2, "change": rule(opposites=[0])}, "each class"),
        ({"source": FORMAT_2, "change": rule(event_threshold=1 << 40)}, "threshold"),
        ({"source": FORMAT_2, "change": lambda h: h["settings"]["rule"].pop("leak")}, "missing"),
        ({"source": FORMAT_2, "bias": npy(np.full((3, 3), 1 << 29, "i4"))}, "biases"),
        ({"bias": None}, "bias"),
        ({"bias": npy(np.zeros(3))}, "int32"),
        ({"bias": npy(np.array([None] * 3))}, "header"),
        (
            {"bias": npy(np.zeros(3, "i4")).replace(b"(3,), }" + b" " * 9, b"(9999999999,), }")},
            "header",
        ),
        ({"compression": zipfile.ZIP_DEFLATED}, "compressed"),
    ],
)
def test_a_model_that_breaks_a_rule_is_refused(tmp_path, how, cause):
    assert cause in refusal(altered(tmp_path / "m.eded", **how))


def test_a_cut_off_model_is_refused(tmp_path):
    data, path = FORMAT_1.read_bytes(), tmp_path / "m.eded"
    for length in range(2, len(data), 37):
        path.write_bytes(data[:length])
        assert "damaged" in refusal(path)


def test_a_flipped_bit_is_refused_or_harmless(tmp_path):
    data, path = FORMAT_3.read_bytes(), tmp_path / "m.eded"
    for place in range(0, len(data), 5):
        path.write_bytes(data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :])
        try:
            Model.load(path).save(path)
        except eded.EdedError:
            refusal(path)
        else:
            assert path.read_bytes() == data


def test_other_files_are_not_models(tmp_path):
    np.savez(tmp_path / "arrays.npz", bias=np.zeros(3))
    (tmp_path / "empty").touch()
    assert "not an eded model" in refusal(tmp_path / "arrays.npz")
    assert "not an eded model" in refusal(Path(__file__))
    assert "empty" in refusal(tmp_path / "empty")
    assert "no such" in refusal(tmp_path / "gone")
    assert "cannot read" in refusal(tmp_path)


def test_what_could_not_be_loaded_again_is_not_saved(tmp_path):
    def parts(count):
        return Archive("sparse", {}, {str(number): np.zeros(1) for number in range(count)})

    write_archive(path := tmp_path / "many.eded", parts(2 * 255))
    with pytest.raises(eded.EdedError, match="too many parts"):
        write_archive(path, parts(5000))
    assert len(read_archive(path).arrays) == 2 * 255
