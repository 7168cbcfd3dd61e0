from amaranth.sim import Simulator

from eded.hdl.standalone.labels import Labels
from eded.hdl.streams import NO_LABEL, Item
from tests.hdl.harness import Case, beats, check

NAMES = ["wave", "new\nline\x1b", "é" * 19 + "x€", ""]
TEXT = ["wave", "new?line?", "é" * 19 + "x", ""]


def test_each_event_becomes_a_safe_line_and_all_else_nothing(tmp_path):
    core, labels = Labels(NAMES, pulse_clocks=5), [2, NO_LABEL, 0, 0, 3, NO_LABEL, 1]
    items = [Item.MATCH.value, Item.SCORE.value, Item.LABEL.value] * len(labels)
    sent = beats(core.i, value=[[1, -2, label] for label in labels], item=items)
    wanted = "".join(f"{TEXT[label]}\r\n" for label in labels if label != NO_LABEL)
    check(
        core,
        [Case(sent, list(wanted.encode()), {"clear": 0, "request": 0, "state": 0})] * 4,
        tmp_path,
    )


def test_an_event_pulses_its_own_pin_and_stays_on_the_leds():
    core = Labels(NAMES, pulse_clocks=5)

    async def bench(context):
        context.set(core.o.ready, 1)
        for label, pin, number in [(3, 8, 4), (NO_LABEL, 0, 4), (0, 1, 1)]:
            context.set(core.i.p, {"value": label, "item": Item.LABEL})
            context.set(core.i.valid, 1)
            pins = []
            for _ in range(20):
                await context.tick()
                context.set(core.i.valid, 0)
                pins.append(context.get(core.pulses))
            assert (pins, context.get(core.number)) == ([pin] * 5 + [0] * 15, number)

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
