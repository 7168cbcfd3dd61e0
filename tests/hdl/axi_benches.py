"""cocotb benches for an export of BAKED. test_axi.py runs them in the export's folder."""

import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamFrame,
    AxiStreamSource,
)

from eded import golden
from eded.golden.parameters import LOWEST_SCORE
from eded.hdl.axi.loader import model_words
from eded.hdl.axi.registers import REGISTERS, reset_values
from eded.hdl.hardware import Hardware
from eded.hdl.streams import NO_LABEL
from tests import scenes

HARDWARE = Hardware(40, 32, 6, 4, speed=3)
CONFIG = golden.Config(32, 32, prototypes=5, states=2, adapt=True, deflicker=True, row_gain=True)
CLIP = scenes.moving(7, 32, 32)
BAKED = scenes.parameters(CLIP, CONFIG, event_threshold=LOWEST_SCORE, gap=1)

bench = cocotb.test(timeout_time=1, timeout_unit="ms")  # 100,000 clocks


def pauses(chance):
    while True:
        yield random.random() < chance


class Core:
    def __init__(self, dut):
        self.dut, self.lanes = dut, len(dut.s_axis_tdata) // 8
        dut.aresetn.value = 0
        Clock(dut.aclk, 10, "ns").start(start_high=False)
        reset = dut.aclk, dut.aresetn, False
        self.video = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), *reset)
        self.bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), *reset)
        self.video.set_pause_generator(pauses(0.15))
        writes, reads = self.bus.write_if, self.bus.read_if
        self.channels = [writes.aw_channel, writes.w_channel, writes.b_channel]
        self.channels += [reads.ar_channel, reads.r_channel]

    async def reset(self):
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        self.dut.aresetn.value = 1
        await RisingEdge(self.dut.aclk)
        return self

    async def access(self, operation):
        """Pausing costs time on every clock, so the bus pauses only while it is in use."""
        for channel in self.channels:
            channel.set_pause_generator(pauses(0.4))
        answer = await operation
        for channel in self.channels:
            channel.clear_pause_generator()
            channel.pause = False
        assert answer.resp == AxiResp.OKAY
        return answer

    async def write(self, name, **fields):
        word = REGISTERS[name].pack(**fields).to_bytes(4, "little")
        await self.access(self.bus.write(REGISTERS[name].offset, word))

    async def words(self, name, count):
        answer = await self.access(self.bus.read(REGISTERS[name].offset, 4 * count))
        return np.frombuffer(answer.data, "<i4").tolist()

    async def read(self, name):
        """The fields that are not 0."""
        (word,) = await self.words(name, 1)
        value = REGISTERS[name].layout.from_bits(word)
        return {field: value[field] for field in REGISTERS[name].fields if value[field]}

    async def take_events(self):
        events = await self.read("events")
        await self.write("events", **events)
        return events

    def send_lines(self, lines, start=True):
        for number, line in enumerate(lines):
            user = [int(start and number == 0)] * self.lanes + [0]
            self.video.send_nowait(AxiStreamFrame(line.tobytes(), tuser=user))

    def send(self, frames):
        for frame in frames:
            self.send_lines(frame)

    async def drain(self):
        await self.video.wait()
        await ClockCycles(self.dut.aclk, 20)

    async def wait_for_irq(self):
        await self.write("irq_enable", done=1)
        if not self.dut.irq.value:
            await RisingEdge(self.dut.irq)

    async def expect(self, result, stream=False):
        assert stream or result.label is not None
        await self.wait_for_irq()
        action = {"action": 1} if stream and result.label is not None else {}
        assert await self.take_events() == {"done": 1} | action
        index = NO_LABEL if result.label is None else result.label
        assert await self.words("label", 1) == [REGISTERS["label"].pack(index=index, valid=1)]
        assert await self.words("scores", len(result.scores)) == result.scores.tolist()
        assert await self.words("matches", len(result.matches)) == result.matches.tolist()

    async def expect_stop(self, event):
        assert await self.take_events() == {event: 1}
        assert "running" not in await self.read("status")
        assert await self.read("label") == {"index": NO_LABEL}


@bench
async def registers_follow_the_map(dut):
    core = await Core(dut).reset()
    reset = reset_values(HARDWARE, CONFIG, BAKED)
    for name, register in REGISTERS.items():
        assert await core.words(name, 1) == [register.pack(**reset.get(name, {}))], name
    length = REGISTERS["length"].offset
    await core.write("length", value=0x11223344)
    await core.bus.write(length + 1, b"\x55")
    assert await core.read("length") == {"value": 0x11225544}
    assert (await core.bus.read(0x3FC, 4)).resp == AxiResp.SLVERR
    for name, size in [("identity", 4), ("scores", 4), ("model_data", 2)]:
        assert (await core.bus.write(REGISTERS[name].offset, bytes(size))).resp == AxiResp.SLVERR


@bench
async def bad_settings_are_refused(dut):
    core, shape = Core(dut), {"prototypes": 5, "classes": 3, "states": 2}
    for command, name, fields in [
        ("start", "size", {"width": 48, "height": 32}),
        ("start", "size", {"width": 32, "height": 24}),
        ("start", "size", {"width": 36, "height": 32}),
        ("start", "size", {"width": 32, "height": 2048 + 32}),
        ("start", "tuning", {"min_patch_bits": 0}),
        ("start", "hop", {"steps": 0}),
        # These two fit, but are not what is loaded.
        ("start", "model", shape | {"prototypes": 4}),
        ("start", "model", shape | {"states": 1}),
        ("load", "model", shape | {"prototypes": 7}),
        ("load", "model", shape | {"classes": 1}),
        *(("load", "model", shape | {"states": states}) for states in (0, 4, 5)),
    ]:
        await core.reset()
        await core.write(name, **fields)
        await core.write("command", **{command: 1})
        await core.expect_stop("refused")
        assert await core.read("status") == {"has_model": 1}


@bench
async def malformed_frames_stop_the_clip(dut):
    core, frame = await Core(dut).reset(), CLIP[0]
    await core.write("length", value=1)
    damage = [
        ("early_tlast", [([*frame[:-1], frame[-1, :-2]], True)]),  # in the clip's last beats
        ("late_tlast", [([frame[0], frame[1:3].ravel()], True)]),
        ("early_tuser", [(frame[:2], True), (frame[:2], True)]),
        ("missing_tuser", [(frame[:2], False)]),
        ("missing_tuser", [([*frame, frame[0]], True)]),  # after the clip has ended
    ]
    for fault, parts in damage:
        for lines, start in parts:
            core.send_lines(lines, start)
        await core.drain()
        await ClockCycles(dut.aclk, 200)
        await core.expect_stop(fault)
        await core.write("command", start=1)
    assert await core.read("faults") == {"value": len(damage)}
    assert await core.read("discarded")
    await core.write("length", value=0)
    core.send(CLIP)
    await core.drain()
    await core.write("length", value=len(CLIP))  # after the last pixel
    await core.expect(golden.recognise(CLIP, CONFIG, BAKED))
    assert await core.read("clip_frames") == {"value": len(CLIP)}


@bench
async def video_that_is_under_way_at_reset_is_joined_at_its_next_frame(dut):
    core = await Core(dut).reset()
    core.send_lines([CLIP[0, -3, 8:], *CLIP[0, -2:]], start=False)
    core.send(CLIP[:1])
    await core.drain()
    assert await core.read("events") == {}
    assert await core.read("frames") == {"value": 1}
    assert await core.read("discarded") == {"value": (3 * CONFIG.width - 8) // core.lanes}
    core.send_lines(CLIP[1, :1], start=False)  # only the first frame is waited for
    await core.drain()
    await core.expect_stop("missing_tuser")


@bench
async def a_clip_ends_only_where_asked(dut):
    core = await Core(dut).reset()
    core.send(CLIP[:1])
    await ClockCycles(dut.aclk, 100)
    await core.write("command", end=1)  # in mid-frame
    await core.wait_for_irq()
    assert await core.read("clip_frames") == {"value": 1}
    assert await core.read("label") == {"index": NO_LABEL, "valid": 1}
    await core.write("command", end=1)
    await ClockCycles(dut.aclk, 600)
    assert await core.read("results") == {"value": 2}
    assert await core.take_events() == {"done": 1, "overrun": 1}
    core.send(CLIP[:2])
    await core.drain()
    await core.write("length", value=1)
    await core.expect_stop("late_length")


@bench
async def a_result_cut_short_does_not_spoil_the_next(dut):
    """Each start comes later, until a result is whole. As one hop, even an empty clip scores."""
    core = await Core(dut).reset()
    await core.write("hop", steps=1, whole_clips=1)
    await core.write("command", start=1)
    for whole, clocks in enumerate(range(0, 600, 24)):
        await core.write("command", end=1)
        await ClockCycles(dut.aclk, clocks)
        await core.write("command", start=1)
        await core.write("command", end=1)
        await core.wait_for_irq()
        assert await core.take_events() == {"done": 1}
        assert await core.words("scores", len(BAKED.bias)) == BAKED.bias.sum(axis=1).tolist()
        if await core.read("results") != {"value": whole + 1}:
            break
    assert 0 < clocks < 576, "the starts did not span a result"


@bench
async def live_video_recovers_and_raises_events(dut):
    core, clip = await Core(dut).reset(), scenes.moving(11, 32, 32, seed=1)
    await core.write("length", value=3)  # a stream ignores it
    await core.write("mode", stream=1, live=1)
    await core.write("command", start=1)
    core.send_lines(clip[0, -3:], start=False)
    await core.drain()
    assert await core.read("events") == {}
    core.send_lines([clip[0, 0], clip[0, 1, :8], *clip[0, 2:5]])
    await core.drain()
    assert await core.take_events() == {"early_tlast": 1}
    before, event, after, _ = golden.detect(clip, CONFIG, BAKED)
    assert (before.label, after.label) == (None, None) and event.label is not None
    core.send(clip[:7])
    await core.expect(before, stream=True)
    await core.write("irq_enable", action=1)
    assert not dut.irq.value
    core.send(clip[7:9])
    await RisingEdge(dut.irq)
    await core.expect(event, stream=True)
    core.send(clip[9:])
    await core.expect(after, stream=True)
    assert await core.words("action", 1) == [REGISTERS["action"].pack(index=event.label, count=1)]


@bench
async def another_model_loads(dut):
    core, clip = await Core(dut).reset(), scenes.moving(9, 32, 40, seed=2)
    config = golden.Config(40, 32, prototypes=3, edge_threshold=50, stabilise=False, states=3)
    parameters = scenes.parameters(clip, config, classes=2, seed=1)
    values = reset_values(HARDWARE, config, parameters)
    for name in ("size", "model", "tuning", "hop"):
        await core.write(name, **values[name])

    async def load(words):
        await core.write("command", load=1)
        assert await core.read("status") == {"loading": 1}
        for word in words.tolist():
            await core.write("model_data", value=word)
        await core.write("command", start=1)

    await load(model_words(parameters)[:-1])
    await core.expect_stop("refused")
    await load(model_words(parameters))
    await core.write("length", value=len(clip))
    core.send(clip)
    await core.expect(golden.recognise(clip, config, parameters))

    # The baked settings are back, but the baked model is not.
    await core.reset()
    assert await core.read("status") == {}
    await core.write("command", start=1)
    await core.expect_stop("refused")
