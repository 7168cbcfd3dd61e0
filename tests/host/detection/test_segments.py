from fractions import Fraction

import numpy as np
import pytest

import eded
from eded.host.dataset.segments import Segment, read_segments
from eded.host.video import Excerpt
from eded.host.video.clips import duration
from eded.host.video.gestures import GESTURES
from tests.host.commands.running import assert_fails, records, run
from tests.host.detection.shows import assert_found, write_show
from tests.host.video.media import encode, numbers

pytestmark = pytest.mark.usefixtures("trained_once")

HEADER = "video,label,start,end\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds takes/a.mp4, which lasts 2000 seconds."""
    folder = tmp_path_factory.mktemp("tables")
    (folder / "takes").mkdir()
    encode(folder / "takes" / "a.mp4", 200, rate=Fraction(1, 10))
    return folder


def read(folder, text):
    (folder / "s.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_segments(folder / "s.csv")


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "takes/a.mp4,wave,61.5,1203\n",
        "\ufeffVideo;LABEL;Start (s);End (s)\r\ntakes\\a.mp4;wave;61,5;1203\r\n;;;\r\n",
        "sep=;\nMy takes;;\n\nend;notes;start;class;file\n\n1.203,0;x;61,50; wave ;./takes/a.mp4",
        'video,label,start,end\rtakes/a.mp4,wave,"61,5","1,203.00"\r',
        "video\tlabel\tstart_time\tend_time\ntakes/a.mp4\twave\t0:01:01,5\t20:03\n",
        HEADER + "takes/a.mp4,wave,12:01:01.5 AM,1 203 s\ntakes/a.mp4,NONE,3,9\n",
        HEADER + "takes/a.mp4,wave,61.500,1.203E+03\ntakes/a.mp4,Wave,61.5,1203\n",
    ],
)
def test_a_table_is_read_as_spreadsheets_save_it(folder, text):
    assert read(folder, text).segments == [Segment(folder / "takes/a.mp4", "wave", 61.5, 1203)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('takes/a.mp4,wave,1,"1,203"', "may be 1.203 or 1203"),
        ('takes/a.mp4,wave,"1,5",1.203', "may be 1.203 or 1203"),
        ("takes/a.mp4,wave,1,5,2,5", "more cells"),
        ("takes/a.mp4,wave,-1,2", "not a time"),
        ("takes/a.mp4,wave,1,nan", "not a time"),
        ("takes/a.mp4,wave,1", "not a time"),
        ("takes/a.mp4,wave,3,2", "starts at 3"),
        ("takes/a.mp4,wave,1:30:00,1:35:00", "lasts 2000.0 s"),
        ("takes/a.mp4,,1,2", "no label"),
        ("takes/a.mp4,wave\0,1,2", "control character"),
        ("takes/b.mp4,wave,1,2", "no video file"),
        ("s.csv,wave,1,2", "not a video"),
    ],
)
def test_a_bad_row_is_named(folder, row, cause):
    (table := folder / "s.csv").write_text(f"Title\n{HEADER}\n{row}\n")
    assert_fails(run("train", table, "-o", folder / "m"), (f"{table}: row 4", cause))
    assert not (folder / "m").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("video,label,start frame,end\n", "no column named start"),
        (HEADER, "no rows"),
        ("video,label,start,end,End\n", "two columns"),
        (HEADER.encode("utf-16"), "save it as CSV UTF-8"),
    ],
)
def test_a_bad_table_is_refused(folder, text, cause):
    with pytest.raises(eded.EdedError, match=cause):
        read(folder, text)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.h264"])
def test_an_excerpt_holds_just_its_frames(tmp_path, name):
    encode(path := tmp_path / name, 250, options={"g": "40", "sc_threshold": "0"})
    assert duration(path) == pytest.approx(10, abs=0.05)
    for first, last in [(0, 10), (115, 130), (160, 170), (241, 250)]:
        assert numbers(Excerpt(path, first / 25, last / 25)) == list(range(first, last))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder, text = tmp_path_factory.mktemp("shows"), HEADER
    for seed, person in enumerate(["ann", "bob", "cy"]):
        truth = write_show(folder / f"{person}_1.mp4", np.roll(GESTURES, seed), seed)
        # The circles are not listed, so they are among what is to be ignored.
        text += "".join(f"{person}_1.mp4,{n},{a},{b}\n" for n, a, b in truth if n != "circle")
    (folder / "all.csv").write_text(text)
    return folder / "all.csv"


def test_training_from_a_table_ignores_unlabelled_motion(table, tmp_path):
    (trained,) = records("train", table, "-o", tmp_path / "m")
    assert trained["classes"] == ["none", *GESTURES[1:]]
    truth = write_show(tmp_path / "new.mp4", ["circle", "wave", "swipe-up"])
    assert_found(records("detect", tmp_path / "m", tmp_path / "new.mp4"), truth[1:])


def test_one_action_among_still_pauses_is_enough(tmp_path):
    truth = write_show(tmp_path / "a.mp4", ["wave"])
    (tmp_path / "s.csv").write_text(HEADER + "a.mp4,{},{},{}".format(*truth[0]))
    records("train", tmp_path / "s.csv", "-o", tmp_path / "m")
    assert_found(records("detect", tmp_path / "m", tmp_path / "a.mp4"), truth)
    assert_fails(run("evaluate", tmp_path / "s.csv"), (tmp_path / "s.csv", "need 2 videos"))


@pytest.mark.parametrize(
    ("options", "folds", "least"),
    [(["--groups", "prefix"], 3, 0.8), (["--folds", 2], 2, 0.4)],  # one fold learns from one video
)
def test_cross_validation_reports_average_precision(table, options, folds, least):
    (result,) = records("evaluate", table, *options)
    assert (result["folds"], result["segments"], result["videos"]) == (folds, 12, 3)
    assert result["mean_average_precision"]["0.5"] > least


def test_clips_can_be_scored_on_a_table(gestures, table):
    (result,) = records("evaluate", gestures, "--test", table)
    assert result["mean_average_precision"] == {"0.2": 1, "0.5": 1}
    circles = result["events"] - result["segments"]
    assert circles > 0
    assert result["false_alarms_per_minute"] == pytest.approx(circles * 60 / result["seconds"])
    assert "false alarms a minute" in run("evaluate", gestures, "--test", table).stdout
    assert_fails(run("evaluate", table, "--test", gestures), (gestures, "CSV"))
