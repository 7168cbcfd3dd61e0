"""The FT232H top level at its pins, under the real driver and `FifoPort`."""

import threading
from functools import cache
from unittest.mock import Mock, create_autospec

import pytest
from pyftdi.ftdi import Ftdi, FtdiError
from usb.core import USBError

from eded import golden
from eded.boards import ports
from eded.errors import EdedError
from eded.host.backends import open_backend
from eded.host.deployment.building import plan
from eded.sim.pins.links import FifoBench
from tests import scenes
from tests.boards.benches import CLIP, MODEL
from tests.sim.builds import EAGER, model_for, plain

URL = "ftdi://ftdi:232h/1"


@cache
def compiled():
    # The slowest grade stalls its input the most.
    return FifoBench.compile(plan(MODEL, "ulx3s-25f", "ft232h", speed=1).top())


def plug_in(monkeypatch, clock_mhz=62.5, flicker=0.0):
    """A simulated chip behind pyftdi's own signatures."""
    bench, lock = FifoBench(compiled(), clock_mhz, flicker), threading.Lock()
    chip = create_autospec(Ftdi, instance=True)

    def run():
        if chip.close.side_effect:  # unplugged
            raise FtdiError("UsbError: No such device")
        assert chip.set_bitmode.call_args.args[1] == Ftdi.BitMode.SYNCFF, "CLKOUT is stopped"
        bench.run(4096)

    def write_data(data):
        with lock:
            bench.put(data)
            while bench.unsent:
                run()
        return len(data)

    def read_data(size):
        with lock:
            run()
            return bench.get()

    chip.write_data, chip.read_data = write_data, read_data
    monkeypatch.setattr(ports, "Ftdi", Mock(return_value=chip, BitMode=Ftdi.BitMode))
    monkeypatch.setattr(ports, "TIMEOUT_SECONDS", 60)
    return bench, chip


@pytest.mark.parametrize(
    ("clock_mhz", "flicker"), [(62.5, 0), (62.5, 0.3), (75, 0.02), (24, 0.05), (60, 0.1)]
)
def test_results_are_golden_and_the_bus_rules_hold(monkeypatch, clock_mhz, flicker):
    clip = scenes.noise(11, 32, 32)
    model = model_for(clip, prototypes=5, stabilise=False, states=2, rule=EAGER)
    hops = golden.detect(clip, model.config, model.parameters)
    bench, _ = plug_in(monkeypatch, clock_mhz, flicker)
    with open_backend(f"board:{URL}", model) as backend:
        whole = backend.run(clip)
        assert list(map(plain, backend.follow(clip))) == list(map(plain, hops))
    assert plain(whole) == plain(golden.recognise(clip, model.config, model.parameters))
    assert bench.violations == []


def test_unplugging_gets_an_error_each_time_and_closes_quietly(monkeypatch):
    _, chip = plug_in(monkeypatch)
    with open_backend(f"board:{URL}", MODEL) as backend:
        for _ in range(2):
            with pytest.raises(EdedError, match="the board was disconnected"):
                backend.run(unplugging(chip))


def unplugging(chip):
    yield from CLIP[:3]
    chip.close.side_effect = USBError("No such device")
    yield from CLIP[3:]


def test_a_chip_that_refuses_the_mode_is_released(monkeypatch):
    _, chip = plug_in(monkeypatch)
    chip.set_bitmode.side_effect = FtdiError("Unable to set bitmode")
    with pytest.raises(EdedError, match="cannot open the FT232H"):
        open_backend(f"board:{URL}", MODEL).__enter__()
    chip.close.assert_called_once()
