"""The simulated backend beside Verilator and Amaranth's Python simulator, on the default build.

Each is given the same bytes, those that the driver sends for a Weizmann clip, and must give the
same result. Python's simulator gets only the first few thousand clocks.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from amaranth.back import verilog
from amaranth.sim import Simulator

import eded
from benchmarks.data import data_folder
from eded.hdl.hardware import Hardware
from eded.hdl.link import protocol
from eded.hdl.link.device import Device
from eded.host.backends.device import Driver
from eded.host.dataset import scan
from eded.sim.simulator import SimulatedDevice

PYTHON_CLOCKS = 3000

# Offers standard input a byte a clock. Replies go to standard output, and the time to stderr.
HARNESS = r"""
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include "Vtop.h"
int main(int, char **arguments) {
    Vtop top;
    top.o___05Fready = 1;
    int byte = getchar();
    clock_t began = clock();
    for (long clocks = atol(arguments[1]); clocks; clocks--) {
        top.i___05Fvalid = byte != EOF;
        top.i___05Fpayload = byte & 255;
        top.clk = 0;
        top.eval();
        if (top.o___05Fvalid) putchar(top.o___05Fpayload);
        if (top.i___05Fready && byte != EOF) byte = getchar();
        top.clk = 1;
        top.eval();
    }
    fprintf(stderr, "%f", double(clock() - began) / CLOCKS_PER_SEC);
}
"""


class Recorded(SimulatedDevice):
    """Keeps what passes, for as long as it is `recording`."""

    sent = received = b""
    recording = True

    def write(self, data: bytes) -> None:
        self.sent += data * self.recording
        super().write(data)

    def read(self) -> bytes:
        self.received += (data := super().read())
        return data


def verilator(sent: bytes, clocks: int) -> tuple[bytes, float]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "top.v").write_text(verilog.convert(Device(Hardware()), emit_src=False))
        Path(folder, "main.cc").write_text(HARNESS)
        build = "verilator --cc --exe --build -O3 --x-assign fast -Wno-fatal --top-module top"
        flags = ["-MAKEFLAGS", "OPT_FAST=-O3", "top.v", "main.cc"]
        subprocess.run([*build.split(), *flags], cwd=folder, check=True, capture_output=True)
        command = [f"{folder}/obj_dir/Vtop", str(clocks)]
        done = subprocess.run(command, input=sent, check=True, capture_output=True)
    return done.stdout, float(done.stderr)


def amaranth(sent: bytes, clocks: int) -> tuple[bytes, float]:
    device, replies = Device(Hardware()), bytearray()

    async def bench(context) -> None:
        context.set(device.o.ready, 1)
        context.set(device.i.valid, 1)
        place = 0
        for _ in range(clocks):
            context.set(device.i.payload, sent[place])
            ports = device.i.ready, device.o.valid, device.o.payload
            *_, taken, valid, byte = await context.tick().sample(*ports)
            place += taken
            if valid:
                replies.append(byte)

    simulator = Simulator(device)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    began = time.process_time()
    simulator.run()
    return bytes(replies), time.process_time() - began


def results(replies: bytes) -> list[bytes]:
    """Status packets are left out: they vary with how long the host waits."""
    packets = map(protocol.decode, replies.split(bytes([protocol.DELIMITER])))
    return [packet.payload for packet in packets if packet and packet.kind == protocol.Kind.RESULT]


def main() -> None:
    data = scan(data_folder(__doc__) / "weizmann")
    model = eded.Recognizer().fit(data.clips, data.labels).model_
    clips = [list(model.frames(clip)) for clip in data.clips[::9]]  # one of each action
    clips.sort(key=len)
    device = Recorded(Hardware())
    began = time.process_time()
    driver = Driver(device, model.config, model.parameters)
    driver.run(clips[0])
    sent, received, clocks = device.sent, device.received, device.clocks
    rates = {"--backend sim": clocks / (time.process_time() - began)}
    device.recording = False
    for clip in clips[1:]:
        driver.run(clip)
    frames = sum(map(len, clips))
    print(f"--backend sim, {frames} frames: {frames / (time.process_time() - began):.1f} a second")
    replies, seconds = verilator(sent, clocks)
    rates["Verilator"] = clocks / seconds
    first_replies, seconds = amaranth(sent, PYTHON_CLOCKS)
    rates["Amaranth's simulator"] = PYTHON_CLOCKS / seconds
    if results(replies) != results(received):
        raise SystemExit("Verilator's result differs")
    if not first_replies or not replies.startswith(first_replies):
        raise SystemExit("the replies of Amaranth's simulator differ")
    print(f"The first clip alone, at {device.clocks / frames:,.0f} clocks a frame:")
    for name, rate in rates.items():
        speed = rate * frames / device.clocks
        print(f"{name:21} {rate:9,.0f} clocks a second {speed:7.2f} frames a second")


if __name__ == "__main__":
    main()
