import base64
import io
import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import eded
from eded.host.dataset.segments import Recordings, Segment
from eded.host.detection.events import Event
from eded.host.evaluation import Evaluation
from eded.host.evaluation.events import DetectionEvaluation
from eded.host.reports.page import write_report
from eded.host.video import write_video
from tests.host.commands.running import assert_fails, records, run
from tests.host.methods.actoms.videos import write_recordings

pytestmark = pytest.mark.usefixtures("trained_once")

SMALL = "--groups", "prefix", "--folds", 2, "--prototypes", 64
HOSTILE = {
    "circle": "<img src=x onerror=alert(1)>",
    "wave": "\"'><script>alert(2)<\\script>{{7*7}}&amp;" + "é" * 80,
}
HOSTILE_FILE = 'person1_" onload="alert(3)"><svg onload=alert(4)>.mp4'


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())",
        selector,
    )


def table(browser, section):
    return browser.execute_script(
        "return [...document.querySelectorAll(`#${arguments[0]} tr`)]"
        ".map(row => [...row.cells].map(cell => cell.textContent.trim()))",
        section,
    )


def visit(browser, path):
    """Open a page, which must be whole by itself and fit the window."""
    browser.get(path.as_uri())
    assert browser.get_log("browser") == []  # a refused or failed request would be here
    assert texts(browser, "script, iframe, object, [onload], [onerror]") == []
    assert browser.execute_script(
        "const page = document.documentElement;"
        "return [...document.images].every(i => i.src.startsWith('data:') && i.naturalWidth > 0)"
        " && page.scrollWidth <= page.clientWidth"
    )


@pytest.fixture(scope="module")
def hostile(gestures, tmp_path_factory):
    """A report on awkward names, where one swipe to the left is filed as a circle."""
    data = tmp_path_factory.mktemp("report") / "<b>data"
    shutil.copytree(gestures, data)
    for plain, name in HOSTILE.items():
        (data / plain).rename(data / name)
    shutil.copy(data / "swipe-left/person1_swipe-left.mp4", data / HOSTILE["circle"] / HOSTILE_FILE)
    page = data.parent / "report.html"
    (figures,) = records("evaluate", data, *SMALL, "--report", page)
    return page, figures


def test_the_page_shows_the_figures_that_the_command_prints(browser, hostile):
    page, figures = hostile
    visit(browser, page)
    heading, *rows = table(browser, "confusion")
    assert [[int(cell or 0) for cell in row[1:]] for row in rows] == figures["confusion"]
    assert heading[1:] == [row[0] for row in rows] == figures["classes"]
    assert texts(browser, "#headline dd")[0] == f"{figures['accuracy']:.1%}"
    counts = np.array(figures["confusion"])
    recalls = [f"{share:.1%}" for share in counts.diagonal() / counts.sum(axis=1)]
    assert [row[3] for row in table(browser, "classes")[1:]] == recalls
    assert len(texts(browser, "#curves .curve")) == 5


def test_the_page_shows_the_interval_and_each_group(browser, hostile):
    page, figures = hostile
    visit(browser, page)
    assert texts(browser, "#headline dt")[1] == "95% interval, from 3 groups"
    assert texts(browser, "#headline dd")[1] == "{:.1%} to {:.1%}".format(
        *figures["confidence_interval"]
    )
    assert table(browser, "groups")[1:] == [
        [group, str(score["right"]), str(score["clips"]), f"{score['accuracy']:.1%}"]
        for group, score in figures["groups"].items()
    ]


def test_the_worst_of_many_groups_are_listed_as_text(browser, gestures, tmp_path):
    groups = [*(f"person{n}" for n in range(200)), *HOSTILE.values()]
    clips, labels = [gestures / "wave/person1_wave.mp4"] * 202, ["a"] * 200 + ["b"] * 2
    scores = np.tile([1.0, 0.0], (202, 1))
    result = Evaluation(["a", "b"], clips, labels, ["a"] * 202, 5, None, scores, groups)
    write_report(tmp_path / "r.html", result)
    visit(browser, tmp_path / "r.html")
    listed = texts(browser, "#groups tbody th")
    assert (len(listed), set(listed[:2])) == (50, set(HOSTILE.values()))
    assert "50 least accurate of 202" in texts(browser, "#groups p")[0]


def test_names_stay_text(browser, hostile):
    visit(browser, hostile[0])
    assert browser.title == texts(browser, "h1")[0] == "Evaluation of <b>data"
    for selector in ("#classes th", "#curves b", "#prototypes h3"):
        assert set(HOSTILE.values()) <= set(texts(browser, selector))
    where = f"{HOSTILE['circle']}/{HOSTILE_FILE}"
    assert where in texts(browser, "#mistakes .where")
    assert where in browser.execute_script("return [...document.images].map(image => image.alt)")
    assert texts(browser, "bdi *") == []


def test_a_mistake_is_a_moving_picture(browser, hostile):
    visit(browser, hostile[0])
    source = browser.find_element("css selector", "#mistakes img").get_attribute("src")
    with Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))) as picture:
        assert (picture.n_frames > 10, picture.info["loop"]) == (True, 0)


def test_the_prototypes_of_a_swipe_point_its_way(browser, gestures, tmp_path):
    records("evaluate", gestures, *SMALL, "--report", tmp_path / "r.html")
    visit(browser, tmp_path / "r.html")
    labels = texts(browser, "#prototypes h3")
    for way in ("left", "right", "up"):
        cards = f"#prototypes .cards:nth-of-type({labels.index(f'swipe-{way}') + 1})"
        assert Counter(texts(browser, f"{cards} .steps small")).most_common(1)[0][0] == way
        assert texts(browser, f"{cards} .phase") == [f"Phase {n} of 3." for n in (1, 2, 3)]
        x, y = browser.execute_script(  # along the first shaft
            "const path = document.querySelectorAll(arguments[0]); let x = 0, y = 0;"
            "for (const p of path) { const a = p.getPointAtLength(0), b = p.getPointAtLength(3);"
            " x += b.x - a.x; y += b.y - a.y } return [x, y]",
            f"{cards} path.arrows:not([d=''])",
        )
        assert {"left": -x, "right": x, "up": -y}[way] > 0.7 * np.hypot(x, y)


def test_a_model_of_format_1_has_prototypes_without_phases(browser, gestures, tmp_path):
    fold = eded.load(Path(__file__).parents[1] / "format-1.eded")
    classes = fold.classes_.tolist()
    clips = [gestures / f"swipe-{way}/person1_swipe-{way}.mp4" for way in ("up", "left", "right")]
    result = Evaluation(classes, clips, classes, classes, 1, fold, fold.confidences(clips))
    write_report(tmp_path / "r.html", result)
    visit(browser, tmp_path / "r.html")
    assert len(texts(browser, "#prototypes figure")) == 3 * len(classes)
    assert "phase" not in texts(browser, "#prototypes")[0].lower()


def test_a_clip_that_is_turned_down_is_not_called_still(browser, gestures, tmp_path):
    (folder := tmp_path / "test" / "wave").mkdir(parents=True)
    noise = np.random.default_rng(0).integers(0, 256, (30, 120, 160), np.uint8)
    write_video(folder / "noise.mp4", noise, 25)
    write_video(folder / "still.mp4", np.full_like(noise, 90), 25)
    (figures,) = records(
        "evaluate", gestures, "--test", folder.parent, "--report", tmp_path / "r.html"
    )
    assert figures["no_known_action"] == [str(folder / "noise.mp4")]
    assert figures["no_motion"] == [str(folder / "still.mp4")]
    visit(browser, tmp_path / "r.html")
    assert table(browser, "confusion")[0][-1] == "no label"
    assert texts(browser, "#mistakes small:not(.where)") == ["No known action", "Nothing moved"]


def test_long_videos_get_a_report_with_any_method(browser, tmp_path):
    page, segments = tmp_path / "long.html", write_recordings(tmp_path, people=2)
    (figures,) = records(
        "evaluate", segments, "--method", "actoms", "--words", 32, "--report", page
    )
    visit(browser, page)
    shown = {row[0]: row[-1] for row in table(browser, "classes")[1:]}
    assert shown == {name: f"{ap:.3f}" for name, ap in figures["average_precision"]["0.5"].items()}
    assert len(texts(browser, "#curves .curve")) == 2 * len(shown)
    assert texts(browser, "#prototypes") == []
    own = table(browser, "trade-off")[-1]
    assert own[:2] == ["the model's own", f"{figures['miss_rate']:.1%}"]
    assert own[2] == str(figures["trade_off"][-1]["false_alarms"])
    assert "Too little video" in texts(browser, ".caution")[0]


def test_the_curve_of_misses_ends_at_the_models_own_point(browser, gestures, tmp_path):
    video, box = gestures / "wave/person1_wave.mp4", (0, 0, 1, 1)
    truth = Recordings(tmp_path, {video: 36_000}, [Segment(video, "a", n, n + 1) for n in range(4)])
    right = [Event("a", n, n + 1, score, box) for n, score in enumerate((0.9, 0.7, 0.5))]
    false = [Event("a", 9, 10, score, box) for score in [0.8] * 10 + [0.6] * 90]
    write_report(tmp_path / "r.html", DetectionEvaluation(truth, {video: right + false}, 1))
    visit(browser, tmp_path / "r.html")

    def drawn(selector, *names):
        found = browser.find_elements("css selector", f"#trade-off {selector}")
        return [element.get_dom_attribute(name) for element in found for name in names]

    at = dict(zip(texts(browser, "#trade-off .rate"), drawn(".rate", "x"), strict=True))
    assert drawn(".curve", "d") == [f"M0 25H{at['1']}V50H{at['10']}V75"]
    assert drawn("circle", "cx", "cy") == [at["10"], "75"]
    assert texts(browser, ".caution") == []


def test_events_are_sorted_into_right_wrong_false_and_missed(browser, gestures, tmp_path):
    video, box = gestures / "wave/person1_wave.mp4", (0, 0, 1, 1)
    spans = [("a", 0.0, 0.2), ("a", 0.3, 0.5), ("b", 0.6, 0.8)]
    truth = Recordings(tmp_path, {video: 1.2}, [Segment(video, *span) for span in spans])
    said = [("a", 0.0, 0.2, 0.5), ("b", 0.3, 0.5, 0.9), ("a", 0.9, 1.1, 0.7)]
    found = {video: [Event(*event, box) for event in said]}
    write_report(tmp_path / "r.html", DetectionEvaluation(truth, found, 1))
    visit(browser, tmp_path / "r.html")
    assert table(browser, "confusion") == [
        ["", "a", "b", "missed"],
        ["a", "1", "1", ""],
        ["b", "", "", "1"],
        ["no action", "1", "", ""],
    ]
    assert table(browser, "classes")[1] == ["a", "2", "50.0%", "50.0%", "50.0%", "0.250", "0.250"]
    assert texts(browser, "#mistakes b") == ["a", "b", "no action", "a", "b", "nothing"]
    assert len(texts(browser, "#mistakes img")) == 3
    # Half the actions, at half the precision.
    curve = browser.execute_script("return document.querySelector('#curves .curve').getBBox()")
    assert (curve["y"], curve["width"], curve["height"]) == (50, 50, 50)


def test_thousands_of_mistakes_make_a_small_page_of_the_worst(browser, gestures, tmp_path):
    random, classes = np.random.default_rng(0), [f"class {n:02}" for n in range(21)]
    labels, confidences = random.choice(classes, 20_000).tolist(), random.random((20_000, 21))
    clips = [gestures / "wave/person1_wave.mp4"] * len(labels)
    labels[7], confidences[7, 1] = classes[0], 9
    clips[7] = tmp_path / os.fsdecode(b"gone \xff.mp4")
    predicted = [classes[best] for best in confidences.argmax(axis=1)]
    result = Evaluation(classes, clips, labels, predicted, 5, confidences=confidences)
    write_report(tmp_path / "r.html", result)
    assert (tmp_path / "r.html").stat().st_size < 500_000
    visit(browser, tmp_path / "r.html")
    assert texts(browser, "#groups") == []
    assert "if the clips are independent" in texts(browser, "#headline dt")[1]
    cards = texts(browser, "#mistakes figure")
    assert len(cards) == 12
    assert "can no longer be read" in cards[0] and "gone \\udcff.mp4" in cards[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("missing/r.html", "cannot write"), ("folder.html", "is a folder"), ("r.csv", ".html")],
)
def test_a_bad_destination_is_refused_before_the_data_is_read(tmp_path, name, cause):
    (tmp_path / "folder.html").mkdir()
    result = run("evaluate", tmp_path / "no data", "--report", tmp_path / name)
    assert_fails(result, (tmp_path / name, cause))


def test_a_failed_evaluation_leaves_the_old_report(tmp_path):
    (tmp_path / "r.html").write_text("old")
    assert run("evaluate", tmp_path / "no data", "--report", tmp_path / "r.html").exit_code == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
