from pathlib import Path

import numpy as np
import pytest

import eded
from eded.host.archive import Archive, read_archive, write_archive
from eded.host.video import write_video
from eded.host.video.gestures import RATE
from tests.host.commands.running import assert_fails, records, run
from tests.host.methods.actoms.videos import perform, write_recordings

SMALL = "--method", "actoms", "--words", 16, "--width", 64, "--height", 64
FORMAT_1 = Path(__file__).with_name("format-1.eded")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Long videos with their table, a model trained on them, and a new person's videos."""
    folder = tmp_path_factory.mktemp("actoms")
    records("train", write_recordings(folder, people=3), "-o", folder / "model.eded", *SMALL)
    write_video(folder / "dip.mp4", perform(["dip"], 9)[0], RATE)
    write_video(folder / "soon.mp4", perform(["rise"], 9, 4)[0], RATE)
    return folder


def test_predict_detect_and_watch_take_an_actoms_model(folder):
    model = folder / "model.eded"
    (clip,) = records("predict", model, folder / "dip.mp4")
    assert (clip["label"], list(clip["scores"])) == ("dip", ["dip", "none", "rise"])
    events = records("detect", model, folder / "soon.mp4", "--annotate", folder / "drawn.mp4")
    assert [event["label"] for event in events] == ["rise"]
    assert [event["label"] for event in records("watch", model, folder / "soon.mp4")] == ["rise"]


def test_evaluate_finds_each_persons_actions(folder):
    (result,) = records("evaluate", folder / "segments.csv", "--groups", "prefix", *SMALL)
    assert result["mean_average_precision"] == {"0.2": 1, "0.5": 1}


def train_with(folder, rows, *more):
    table = folder / "actoms.csv"
    table.write_text("\n".join(["Video;Actom 1;Actom 2;Actom 3", *rows]), encoding="utf-8-sig")
    output = folder / "marked.eded"
    output.unlink(missing_ok=True)
    return run("train", folder / "segments.csv", "-o", output, "--actoms", table, *SMALL, *more)


def test_marked_actoms_set_the_prior(folder):
    segments = [line.split(",") for line in (folder / "segments.csv").read_text().split()[1:]]
    rows = [
        ";".join([video, *(f"{float(start) + at:.2f}".replace(".", ",") for at in (0.3, 0.5, 1.1))])
        for video, _, start, _ in segments
    ]
    result = train_with(folder, rows)
    assert (result.exit_code, result.stderr) == (0, "")
    model = eded.load(folder / "marked.eded").model_
    assert (model.layout.count, eded.load(folder / "model.eded").actom_count) == (3, 4)
    gaps = np.diff(model.candidates)
    assert gaps[:, 1] / gaps[:, 0] == pytest.approx(3, rel=0.01)
    assert records("predict", folder / "marked.eded", folder / "dip.mp4")[0]["label"] == "dip"

    result = train_with(folder, rows[1:])
    assert result.exit_code == 0
    assert "no row for" in result.stderr and "p0_long.mp4" in result.stderr


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "no rows"),
        (["p0_long.mp4;2;1,5;2,2"], "row 2: each actom must come after"),
        (["p0_long.mp4;1,5;soon;2,2"], "row 2: actom 2 'soon' is not a time"),
        (["gone.mp4;1;2;3"], "row 2: no video file"),
        (["p0_long.mp4;1,5;2;50"], "row 2: an actom lies outside"),
        (["p0_long.mp4;1,5;2;2,2"] * 2, "row 3: row 2 marks the same action"),
        (["dip.mp4;0,1;0,2;0,3"], "no row is of a training clip"),
    ],
)
def test_a_bad_table_of_actoms_gets_one_line(folder, rows, cause):
    assert_fails(train_with(folder, rows), (folder / "actoms.csv", cause))
    assert not (folder / "marked.eded").exists()


@pytest.mark.parametrize(("count", "cause"), [(2, "more than 2"), (4, "no column named actom 4")])
def test_the_table_must_have_as_many_actoms_as_the_model(folder, count, cause):
    result = train_with(folder, ["p0_long.mp4;1,5;2;2,2"], "--actom-count", count)
    assert_fails(result, (folder / "actoms.csv", cause))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--layout", "bag"), "--method eded has no --layout"),
        (("--method", "actoms", "--prototypes", 8), "--method actoms has no --prototypes"),
        (("--method", "actoms", "--overlap", "nan"), "overlap must be"),
        (("--method", "actoms", "--peakyness", 1), "peakyness must be"),
        (("--method", "actoms", "--words", 7), "words must be"),
        (("--method", "actoms", "--actom-count", 1), "actom_count must be"),
        (("--method", "actoms", "--layout", "bag", "--actoms", "a.csv"), "no use for"),
    ],
)
def test_wrong_options_are_usage_errors(gestures, tmp_path, options, cause):
    result = run("train", gestures, "-o", tmp_path / "m", *options)
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_what_needs_the_hardwares_model_says_so(folder):
    model, video = folder / "model.eded", folder / "dip.mp4"
    assert_fails(run("predict", model, video, "--backend", "sim"), (model, "only on the CPU"))
    assert_fails(run("inspect", model, video, "-o", folder / "a.png"), (model, "--method eded"))


def test_format_1_still_opens_and_gives_its_scores():
    recognizer, clips = eded.load(FORMAT_1), [perform([name], 30)[0] for name in ("rise", "dip")]
    assert recognizer.predict(clips).tolist() == ["rise", "dip"]
    assert recognizer.scores(clips) == pytest.approx(
        np.array([[0.066, 0.693], [0.814, 0.062]]), abs=0.01
    )


def test_saving_a_loaded_model_changes_nothing_but_its_format(tmp_path):
    eded.load(FORMAT_1).save(once := tmp_path / "once")
    eded.load(once).save(twice := tmp_path / "twice")
    assert twice.read_bytes() == once.read_bytes()
    old, new = read_archive(FORMAT_1), read_archive(once)
    old.settings["features"]["settings"].update(
        states=1, adapt=False, deflicker=False, portrait=False, row_gain=False
    )
    assert new.settings == old.settings
    np.testing.assert_equal(new.arrays, old.arrays)


def damage(archive):
    settings, arrays = archive.settings, archive.arrays
    for name, array in arrays.items():
        yield settings, {other: kept for other, kept in arrays.items() if other != name}
        for wrong in (array[1:], array[:0], array[None], array.astype(np.int64), array * np.nan):
            yield (
                settings,
                {**arrays, name: wrong.astype(np.float32) if wrong.dtype == float else wrong},
            )
    yield settings, {**arrays, "candidates": arrays["candidates"] * 1e6}
    yield settings, {**arrays, "candidates": -arrays["candidates"]}
    yield settings, {**arrays, "owners": arrays["owners"] + 1}
    for name in settings:
        yield {other: kept for other, kept in settings.items() if other != name}, arrays
        for wrong in (None, "ab", -1, [], {}, float("nan")):
            yield {**settings, name: wrong}, arrays
    yield {**settings, "features": {"name": "os.system", "settings": {}}}, arrays
    yield {**settings, "layout": {**settings["layout"], "count": 4}}, arrays


def test_any_damaged_part_of_a_model_is_refused(tmp_path):
    for settings, arrays in damage(read_archive(FORMAT_1)):
        write_archive(tmp_path / "m", Archive("actoms", settings, arrays))
        with pytest.raises(eded.EdedError, match="the model file is damaged"):
            eded.load(tmp_path / "m")
