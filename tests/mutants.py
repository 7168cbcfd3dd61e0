"""Shows that the benches can fail.

Each fault goes into a copy of the package in turn, and the test command must then fail.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import takewhile
from xml.etree import ElementTree

from tests.package import ROOT, arrange

HDL = ROOT / "hdl"
SAMPLE_SECONDS = 30  # a sample starts no fault after this
EDGES = "hdl/test_edges.py::test_edge_codes_are_golden[2]"
MOTION = "hdl/test_motion.py::test_cell_codes_are_golden[2]"
CLASSIFIER = "hdl/test_classifier.py"
UART = "boards/test_pins_uart.py"
LINK = "sim/test_faults.py"
AXI = "hdl/test_axi.py::test_control"
VERILOG = "hdl/test_verilog.py"
FEED = "boards/test_pins_feed.py"
SCALED = f"{FEED}::test_the_camera_is_set_up_and_its_frames_are_scaled"
BAD_FLASH = "boards/test_pins_camera.py::test_only_an_intact_model_starts_the_camera[1]"
# file in hdl/: (its text, the fault, the bench that must notice)
FAULTS = {
    "accumulator.py": ("(top >= floor)", "(top > floor)", CLASSIFIER),
    "alignment.py": ("(moved < size)", "(moved <= size)", "hdl/test_alignment.py"),
    "arithmetic.py": ("Mux(b > a, j, i)", "Mux(b >= a, j, i)", MOTION),
    "background.py": ("pixel < limit", "pixel <= limit", "hdl/test_background.py"),
    "bands.py": ("count >= c.MIN_CELL_PIXELS", "count >= c.MIN_CELL_PIXELS - 1", MOTION),
    "camera.py": ("agreed > best_gain", "agreed >= best_gain", "hdl/test_camera.py"),
    "classifier.py": ("which.is_first | ~negative", "which.is_first | negative", CLASSIFIER),
    "core.py": ("(most - trim) // step - 1", "(most - trim) // step // 2 - 1", MOTION),
    "delay.py": ("have_before.eq(0)", "have_before.eq(1)", "hdl/test_delay.py"),
    "dispatch.py": ("shared.eq(shared - 1)", "shared.eq(1)",
                    "hdl/test_motion.py"),
    "edges.py": ("strength > self", "strength >= self", EDGES),
    "events.py": ("(paused | found) & ~turned", "paused | found", "hdl/test_events.py"),
    "field.py": ("self.out.ready | self.i.p.end", "1", "hdl/test_field.py"),
    "contrast.py": ("count > spread", "count < spread", "hdl/test_light.py"),
    "flicker.py": ("(mean[:-1] < left[:-1]) ^ left[-1]", "mean[:-1] < left[:-1]",
                 "hdl/test_light.py"),
    "lines.py": ("read.en.eq(pipe.advance)", "read.en.eq(1)", "hdl/test_lines.py"),
    "matching.py": ("(similarity > 0)", "(similarity != 0)", "hdl/test_matching.py"),
    "motion.py": ("score > best_score", "score >= best_score", MOTION),
    "patches.py": ("running[-1] >= self", "running[-1] > self", "hdl/test_patches.py"),
    "pipeline.py": ("isinstance(core, Core)", "isinstance(core, Core) and core is not self.patches",
                    "hdl/test_pipeline.py"),
    "plumbing.py": ("self.advance & when", "self.advance", EDGES),
    "pooling.py": (", second_frame.eq(0)]", "]", "hdl/test_pooling.py"),
    "serial.py": ("strength > best", "strength >= best", "hdl/test_serial.py"),
    "settings.py": ("limit.bit_length()", "(limit - 1).bit_length()", "hdl/test_alignment.py"),
    "axi/control.py": ("fits & same_shape", "fits", f"{AXI}[bad_settings_are_refused]"),
    "axi/lite.py": ("stored & ~mask | self.word", "self.word", f"{AXI}[registers_follow_the_map]"),
    "axi/loader.py": ("RULE_BYTES - 1", "RULE_BYTES - 5", f"{AXI}[another_model_loads]"),
    "axi/results.py": ("Mux(hop_ends | ~self.enable", "Mux(hop_ends",
                       f"{AXI}[a_result_cut_short_does_not_spoil_the_next]"),
    "axi/scaler.py": ("x < s.left", "x <= s.left", "hdl/test_scaler.py"),
    "axi/top.py": ("events.overrun | events.done", "events.overrun",
                   f"{AXI}[a_clip_ends_only_where_asked]"),
    "axi/video.py": ("self.frames > self.length", "self.frames > self.length + 1",
                     f"{AXI}[a_clip_ends_only_where_asked]"),
    "link/device.py": ("is_bad | is_good & running & ~starts & ~in_order", "is_bad", LINK),
    "link/framer.py": ("escaped.eq(self.o.ready)", "escaped.eq(1)", "hdl/test_link.py"),
    "link/ft232h.py": ("was_reading & can_read", "was_reading", "boards/test_pins_ft232h.py"),
    "link/parser.py": ("intact=crc.match_detected", "intact=1", "hdl/test_link.py"),
    "link/replies.py": ("number.eq(number + 1)", "number.eq(number | 1)", LINK),
    "link/uart.py": ("0.5 + 2 /", "0.1 + 2 /",
                     f"{UART}::test_a_baud_error_of_two_percent_is_harmless"),
    "standalone/dvp.py": ("line_ends & ~line_full | vsync", "vsync",
        f"{FEED}::test_a_torn_frame_ends_the_run_and_is_never_completed[short last line]"),
    "standalone/feed.py": ("(torn | gap)", "torn",
        f"{FEED}::test_a_camera_that_comes_back_is_set_up_before_it_is_believed[505-1.1]"),
    "standalone/flash.py": ("good.eq(crc.match_detected)", "good.eq(1)", BAD_FLASH),
    "standalone/labels.py": ("== streams.Item.LABEL", "!= streams.Item.MATCH",
                             "hdl/test_labels.py"),
    "standalone/ov7670.py": ("slot < 18", "slot < 17", SCALED),
    "standalone/pictures.py": ("eq(level - 1)", "eq(level)",
        "boards/test_pins_picture.py::test_frames_are_golden_and_keep_pace_until_one_tears"),
    "standalone/scaler.py": ("(x < s.width", "(x <= s.width", SCALED),
    "standalone/system.py": ("enable.eq(loaded)", "enable.eq(~loading)", BAD_FLASH),
    "verilog/expressions.py": ("common.signed and", "not common.signed and", VERILOG),
    "verilog/statements.py": ("return ~test & no", "return no", VERILOG),
}  # fmt: skip
WITHOUT_LOGIC = {
    "hardware.py",
    "streams.py",
    "worst_case.py",
    "axi/registers.py",
    "link/protocol.py",
    "standalone/budget.py",
    "verilog/memories.py",
    "verilog/modules.py",
    "verilog/names.py",
    "standalone/state.py",
}


def cores():
    """Every file that has logic or a fault, so that neither can be forgotten."""
    files = {path.relative_to(HDL).as_posix() for path in HDL.rglob("[!_]*.py")}
    return sorted(files - WITHOUT_LOGIC | set(FAULTS))


def stale(name):
    """How FAULTS has fallen behind this core, if it has."""
    if name not in FAULTS:
        return f"{name} has no fault listed"
    text, path = FAULTS[name][0], HDL / name
    if not path.exists() or path.read_text(encoding="utf-8").count(text) != 1:
        return f"{name} does not hold {text!r} exactly once"
    return None


def run_tests(package, benches):
    """'passed'; 'failed' if a test saw wrong behaviour; otherwise 'broke', with the output."""
    report = package.with_name("report.xml")
    report.unlink(missing_ok=True)
    variables = {
        "PYTHONPATH": str(package.parent),
        "EDED_PYTHON": sys.executable,
        "EDED_CACHE": str(package.with_name("cache")),
    }
    command = [ROOT / "tests/run", "-qx", f"--junitxml={report}", *(f"tests/{b}" for b in benches)]
    if len(benches) == 1:
        command.append("--numprocesses=0")
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode == 0:
        return "passed"
    # A fault that stops a core from being built proves nothing about its bench.
    failures = ElementTree.parse(report).iter("failure") if report.exists() else []
    signs = ("assert", "Assertion", "DID NOT RAISE", "cocotb tests", "SystemExit")
    signs += ("the simulator:", "data was damaged", "no answer")
    signs += ("SDA",)  # the model of the camera objects to a breach of its bus's rules
    if done.returncode == 1 and any(s in f.get("message") for f in failures for s in signs):
        return "failed"
    return f"broke\n{done.stdout[-3000:]}{done.stderr}"


def is_caught(package, name):
    text, fault, bench = FAULTS[name]
    path, start = package / "hdl" / name, time.monotonic()
    source = path.read_text(encoding="utf-8")
    path.write_text(source.replace(text, fault), encoding="utf-8")
    outcome = run_tests(package, [bench])
    path.write_text(source, encoding="utf-8")
    print(
        f"{name}, with {fault!r}, {time.monotonic() - start:.0f} s: {bench} {outcome}", flush=True
    )
    return outcome == "failed"


def shuffled(names, seed):
    return random.Random(seed).sample(names, len(names))


def main(names, seed=None):
    if problems := list(filter(None, map(stale, names))):
        return "\n".join(problems)
    with tempfile.TemporaryDirectory() as folder:
        package = arrange(folder)
        if seed is not None:
            deadline = time.monotonic() + SAMPLE_SECONDS
            names = takewhile(lambda _: time.monotonic() < deadline, shuffled(names, seed))
        caught = {name: is_caught(package, name) for name in names}
        print(f"{sum(caught.values())} of {len(caught)} faults caught.", flush=True)
        if seed is None:  # a sample follows tests/run, which has just passed these benches
            outcome = run_tests(package, sorted({FAULTS[name][2] for name in caught}))
            print(f"With no fault, the benches {outcome}")
            if outcome != "passed":
                return 1
        return int(not all(caught.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.mutants", description=__doc__)
    parser.add_argument("files", nargs="*", help="as in FAULTS; by default, all")
    parser.add_argument("--seed", help="try only a few, chosen by this text")
    arguments = parser.parse_args()
    sys.exit(main(arguments.files or cores(), arguments.seed))
