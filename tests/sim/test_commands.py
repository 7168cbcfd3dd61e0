import json
import os
import subprocess
import sys
from itertools import count

import pytest

from eded.golden import events, pipeline
from eded.host.dataset import scan
from eded.sim.taps import TAPS
from tests.host.commands.running import assert_fails, records, run


@pytest.fixture(scope="module")
def clips(gestures):
    return scan(gestures).clips[::7]


def test_verify_finds_every_stage_equal(model_path, clips):
    (report,) = records("verify", model_path, *clips[:2], "--backend", "sim")
    assert report["stages"] == [*TAPS, "matches", "scores", "label", "events"]
    assert [clip["equal"] for clip in report["clips"]] == [True, True]
    assert 0 < report["pixels_per_clock"] <= 1


@pytest.mark.parametrize(
    ("function", "call", "where"),
    [
        ("align", 1, "aligned, frame 1"),
        ("cell_codes", 5, "codes, frame 5"),
        ("max_filter", 3, "pooled, frame 6"),
    ],
)
def test_verify_names_the_first_difference(function, call, where, model_path, clips, monkeypatch):
    original, calls = getattr(pipeline, function), []

    def one_bit_off(*arguments):
        calls.append(original(*arguments))
        calls[-1][2, 3] ^= len(calls) == call
        return calls[-1]

    monkeypatch.setattr(pipeline, function, one_bit_off)
    result = run("verify", model_path, clips[0], "--backend", "sim", "--json")
    assert_fails(result, (clips[0], f"differs in {where}, at [2, 3]: "))
    assert json.loads(result.stdout)["equal"] is False


def test_verify_names_the_hop_whose_event_differs(model_path, clips, monkeypatch):
    original, hops = events.Trigger.step, count(1)

    def third_hop_off(*arguments):
        event, emptied = original(*arguments)
        return 99 if next(hops) == 3 else event, emptied

    monkeypatch.setattr(events.Trigger, "step", third_hop_off)
    result = run("verify", model_path, clips[0], "--backend", "sim")
    assert_fails(result, (clips[0], "differs in events, hop 3: "))


def test_every_backend_predicts_the_same(model_path, clips):
    golden, cpu, sim = (
        records("predict", model_path, *clips, "--backend", name)
        for name in ("golden", "cpu", "sim")
    )
    assert golden == cpu == sim
    assert len({row["label"] for row in golden} - {None}) == len(clips)


def test_real_clips_are_golden_at_the_promised_rate(real_data, model_path):
    sample = scan(real_data / "weizmann").clips[::31]
    (report,) = records("verify", model_path, *sample, "--backend", "sim")
    assert [clip["equal"] for clip in report["clips"]] == [True] * 3
    assert report["pixels_per_clock"] >= 0.8


def test_a_second_run_needs_no_compiler(model_path, clips, tmp_path):
    arguments = ["predict", model_path, clips[0], "--backend", "sim"]
    first = run(*arguments)
    second = subprocess.run(
        [sys.executable, "-m", "eded", *arguments],
        env=os.environ | {"CXX": str(tmp_path / "absent")},
        capture_output=True,
        text=True,
    )
    assert (second.returncode, second.stdout, second.stderr) == (0, first.stdout, "")


def test_a_missing_compiler_gets_one_line(model_path, clips, tmp_path, monkeypatch):
    monkeypatch.setenv("EDED_CACHE", str(tmp_path))
    monkeypatch.setenv("CXX", "absent++")
    result = run("verify", model_path, *clips, "--backend", "sim")
    assert_fails(result, ("absent++", "needs a C++ compiler"))
    assert not list(tmp_path.glob("*.so"))
