"""A row of the table of boards: post-route size and clock, simulated rate and worst case."""

import argparse
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.data import data_folder
from eded import Recognizer
from eded.boards import BOARDS
from eded.hdl.worst_case import frame_clocks
from eded.host.backends import open_backend
from eded.host.dataset import scan
from eded.host.deployment.building import build_into, plan, sized_for
from eded.host.model import Model
from eded.sim.direct import DirectPipeline

NOISE_FRAMES = 25


def clocks_and_pixels(
    pipeline: DirectPipeline, model: Model, clips: Iterable[np.ndarray]
) -> tuple[int, int, int]:
    """Clocks, pixels and frames. Each result is checked against the CPU path's."""
    totals = np.zeros(3, int)
    with open_backend("cpu", model) as cpu:
        for clip in clips:
            result, clocks = pipeline.run(clip)
            if not np.array_equal(result.matches, cpu.run(clip).matches):
                raise SystemExit("the simulated hardware gave another result")
            totals += clocks, clip.size, len(clip)
    return tuple(totals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--board", choices=BOARDS, required=True)
    parser.add_argument("--every", type=int, default=11, help="simulate every Nth clip")
    parser.add_argument("--report", type=Path, help="a report.json, to save building again")
    data = scan(data_folder(parser) / "weizmann")
    options = parser.parse_args()

    settings = sized_for(options.board, len(set(data.labels)), {})
    model = Recognizer(**settings).fit(data.clips, data.labels).model_
    design = plan(model, options.board)
    if options.report:
        report = json.loads(options.report.read_text())
    else:
        with tempfile.TemporaryDirectory() as folder:
            report = build_into(design, Path(folder))

    pipeline = DirectPipeline(design.hardware, model.config, model.parameters)
    real = (np.array(list(model.frames(clip))) for clip in data.clips[:: options.every])
    size = model.config.height, model.config.width
    noise = np.random.default_rng(0).integers(0, 256, (1, NOISE_FRAMES, *size), np.uint8)
    typical, noisy = (clocks_and_pixels(pipeline, model, clips) for clips in (real, noise))
    bound = frame_clocks(design.hardware, *size[::-1])
    if noisy[0] > NOISE_FRAMES * bound:
        raise SystemExit("noise took longer than the guaranteed worst case")
    rates = []
    for clocks, pixels, frames in (typical, noisy, (bound, size[0] * size[1], 1)):
        seconds = clocks / design.clock_mhz / 1e6
        rates.append(
            f"{pixels / seconds / 1e6:.3g} Mpixel/s, {frames / seconds:.0f} frames/s, "
            f"{pixels / clocks:.3g} a clock"
        )
    print("| Board | Model | LUTs (estimate) | RAMs | MHz (limit) | Typical | Noise | Guaranteed |")
    print(
        f"| `{options.board}` | {size[1]}×{size[0]}, {model.config.prototypes} "
        f"| {report['luts']} ({design.estimate.luts}) | {report['brams']} "
        f"| {report['clock_mhz']:g} ({report['fmax_mhz']:.1f}) | {' | '.join(rates)} |"
    )


if __name__ == "__main__":
    main()
