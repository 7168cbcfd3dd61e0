"""Frames a second through each link of a ULX3S 25F, counted in simulated clock cycles.

The host takes no time here, so these are the limits of the gateware, the protocol and the wire.
"""

import numpy as np

import eded
from benchmarks.data import data_folder
from eded import golden
from eded.host.backends.device import Driver
from eded.host.dataset import scan
from eded.host.deployment.building import plan
from eded.host.model import Model
from eded.sim.pins.links import FifoBench, LinkBench, UartBench

BOARD = "ulx3s-25f"
EVERY = 10  # one clip in this many
UART_FRAMES = 7  # each is four million clocks


def measure(name: str, bench: LinkBench, mhz: float, model: Model, clips: list[np.ndarray]) -> None:
    bench.run(round(100 * mhz))  # power-up
    driver = Driver(bench, model.config, model.parameters)
    driver.run(clips[0][:1])  # loads the model
    start = bench.clocks
    for clip in clips:
        wanted = golden.recognise(clip, model.config, model.parameters)
        if not np.array_equal(driver.run(clip).scores, wanted.scores):
            raise SystemExit(f"{name}: the scores differ from the golden model's")
    frames, clocks = sum(map(len, clips)), bench.clocks - start
    print(
        f"{name}: {frames} frames of {len(clips)} clips in {clocks} clocks at {mhz:g} MHz: "
        f"{frames * mhz * 1e6 / clocks:.1f} frames a second",
        flush=True,
    )


def main() -> None:
    data = scan(data_folder(__doc__) / "weizmann")
    model = eded.Recognizer().fit(data.clips, data.labels).model_
    clips = []
    for path in data.clips[::EVERY]:
        # Weizmann's shape leaves the frame narrower than the largest.
        clip = np.array(list(model.frames(path)))
        missing = np.subtract((len(clip), model.config.height, model.config.width), clip.shape)
        clips.append(np.pad(clip, [(0, count) for count in missing], "edge"))

    design = plan(model, BOARD, "ft232h")
    fifo = FifoBench(FifoBench.compile(design.top()), design.clock_mhz)
    measure("FT232H", fifo, design.clock_mhz, model, clips)
    design = plan(model, BOARD, "uart")
    uart = UartBench(UartBench.compile(design.top()), design.clock_mhz * 1e6 / design.uart_baud)
    measure("UART", uart, design.clock_mhz, model, [clips[0][:UART_FRAMES]])


if __name__ == "__main__":
    main()
