"""Synthesises the iCEBreaker's UART build, and compares its netlist with the golden model."""

import tempfile
from contextlib import closing
from pathlib import Path

from eded import golden
from eded.boards.build import run_tool, synthesise, write_sources
from eded.host.backends.device import Driver
from eded.host.deployment.building import plan
from eded.sim.netlist import Netlist
from tests import scenes
from tests.sim.builds import model_for, plain


def main() -> None:
    clip = scenes.shaking(9, 40, 64)
    model = model_for(
        clip, prototypes=12, stabilise=False, states=3, adapt=True, deflicker=True, row_gain=True
    )
    design = plan(model, "icebreaker")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_sources(design, folder)
        synthesise(design, folder)
        # Simulators are slow on wide wires whose bits change one by one.
        script = "read_json top.json; splitnets; opt_clean -purge; write_verilog -noattr top.v"
        run_tool(["yosys", "-p", script], folder, "verilog.log")
        with closing(Netlist(folder, design.clock_mhz, design.uart_baud)) as netlist:
            driver = Driver(netlist, model.config, model.parameters)
            got = [plain(result) for result in (driver.run(clip), *driver.follow(clip))]
    given = clip, model.config, model.parameters
    wanted = [plain(result) for result in (golden.recognise(*given), *golden.detect(*given))]
    print(f"netlist: {got}\ngolden:  {wanted}")
    print(f"{netlist.collisions} reads of a word that was being written were scrambled")
    raise SystemExit(got != wanted)


if __name__ == "__main__":
    main()
