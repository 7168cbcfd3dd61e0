"""Streams lose and repeat nothing.

Mode "prove" holds for all time, and "bmc" for the clocks given. Frames smaller than a model may use
bring the first output within that bound.
"""

import pytest
from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.golden import Config
from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.background import Background
from eded.hdl.classifier import Classifier
from eded.hdl.core import Core
from eded.hdl.edges import Edges
from eded.hdl.events import Trigger
from eded.hdl.flicker import Deflicker
from eded.hdl.hardware import Hardware
from eded.hdl.lines import Lines
from eded.hdl.link.framer import Framer
from eded.hdl.link.parser import Parser
from eded.hdl.link.protocol import CRC_BYTES, DELIMITER, ESCAPE, ESCAPED
from eded.hdl.plumbing import PipelineRegisters, Queue, Skid, taken
from eded.hdl.pooling import MaxFilter
from eded.hdl.settings import pack_settings
from tests.formal.proof import Proof, Refuted


def smallest(speed=2):
    return Hardware(32, 32, 4, 2, speed=speed)


class Pipe(wiring.Component):
    """A PipelineRegisters as the cores use it."""

    i: In(streams.BYTES)
    o: Out(streams.BYTES)

    def elaborate(self, platform):
        m = Module()
        pipe = PipelineRegisters.into(m, self.o)
        m.d.comb += [
            self.i.ready.eq(pipe.advance),
            self.o.valid.eq(pipe.flags(self.i.valid, 3)[-1]),
            self.o.p.eq(pipe.delay(self.i.p, 3)),
        ]
        return m


def proof_of(core, width=32, height=32, hop=0):
    proof = Proof(core)
    if isinstance(core, Core):
        config = Config(prototypes=4, stabilise=core.hardware.stabilise)
        proof.m.d.comb += core.settings.eq(pack_settings(config, 2, width, height, hop))
    return proof


def claim_accounts(proof, *, sent, shown, latency, due=1, counts=1, most=10):
    """Each input beat is `due` some output beats, of those that `counts`. No more come, and all
    have come once the output has been ready for `latency` clocks with no input. Nor does input
    wait longer than that. Any one beat's first output has `shown` equal to its `sent`.
    No more than `most` are ever due, so even with no `latency`, none can go missing.
    """
    i, o = proof.i, proof.o
    given = taken(o) & counts
    owed = proof.count(Mux(taken(i), due, 0) - given, bits=most.bit_length())
    proof.claim(owed != 0, when=o.valid & counts)
    proof.claim(owed <= most)  # so that the count cannot wrap
    if latency:
        calm = proof.count(1, restart=taken(i) | ~o.ready)
        proof.claim(owed == 0, when=calm >= latency)
        proof.claim(proof.count(1, restart=~i.valid | i.ready | ~o.ready) <= latency)
        proof.cover((calm >= latency) & proof.count(given).any())

    tracking, ahead, saved = Signal(), Signal.like(owed), Signal(len(Value.cast(sent)))
    with proof.m.If(taken(i) & (due != 0) & ~tracking & proof.free()):
        proof.m.d.sync += [tracking.eq(1), ahead.eq(owed - given), saved.eq(sent)]
    with proof.m.Elif(given):
        proof.m.d.sync += [tracking.eq(tracking & (ahead != 0)), ahead.eq(ahead - 1)]
    leaving = tracking & o.valid & counts & (ahead == 0)
    proof.claim(shown == saved, when=leaving)
    proof.cover(leaving & saved.any() & o.ready & proof.past(o.valid & ~o.ready))


def check_buffer(core, folder):
    proof = Proof(core)
    claim_accounts(proof, sent=core.i.p, shown=core.o.p, latency=5)
    proof.claim(proof.holds_still(core.o))
    proof.cover(core.i.valid & ~core.i.ready)
    proof.check(folder, "bmc", 20)


BUFFERS = {
    "skid": lambda: Skid(streams.BYTES),
    "queue": lambda: Queue(streams.BYTES, 4),
    "registers": Pipe,
}
CORES = {
    "deflicker": lambda: Deflicker(smallest()),
    "lines": lambda: Lines(smallest(4)),
    "edges": lambda: Edges(smallest()),
    "max_filter": lambda: MaxFilter(smallest()),
    "trigger": lambda: Trigger(4),
    "classifier": lambda: Classifier(smallest()),
    "framer": Framer,
    "parser": Parser,
}


@pytest.mark.parametrize("name", BUFFERS | CORES)
def test_a_stalled_output_holds_still_for_ever(name, tmp_path):
    core = (BUFFERS | CORES)[name]()
    proof = proof_of(core)
    proof.claim(proof.holds_still(core.o))
    if name == "trigger":  # its answer follows its input, which must therefore still be there
        proof.claim(core.i.valid, when=core.o.valid)
    proof.cover(proof.past(proof.on & core.o.valid & ~core.o.ready))
    proof.check(tmp_path, "prove", 3, cover_depth=50)


@pytest.mark.parametrize("name", BUFFERS)
def test_a_buffer_delivers_each_beat_once_and_in_order(name, tmp_path):
    check_buffer(BUFFERS[name](), tmp_path)


@pytest.mark.parametrize(("kind", "speed"), [(Edges, 2), (Background, 2)])
def test_each_whole_window_and_end_gives_one_beat(kind, speed, tmp_path):
    core = kind(smallest(speed))
    proof, beat = proof_of(core), core.i.p
    due = beat.whole | beat.end
    claim_accounts(proof, sent=beat.end, shown=core.o.p.end, due=due, latency=8)
    proof.claim(proof.holds_still(core.o))
    proof.check(tmp_path, "bmc", 22)


def test_lines_gives_a_column_for_each_beat_from_the_fifth_row(tmp_path):
    core, side = CORES["lines"](), 8
    proof, row = proof_of(core, side, side), side // core.hardware.lanes
    i, o = core.i.p, core.o.p
    place = proof.count(taken(core.i) & ~i.end, bits=(row * side - 1).bit_length())
    claim_accounts(
        proof,
        sent=Cat(i.end, Mux(i.end, 0, i.now[0])),
        shown=Cat(o.end, Mux(o.end, 0, o.now[0][-1])),
        due=i.end | (place >= row * (c.KERNEL - 1)),
        latency=4,
    )
    proof.cover(core.o.valid & ~o.end)
    proof.check(tmp_path, "bmc", 20)


def test_max_filter_gives_a_step_for_every_second_frame(tmp_path):
    core, side = CORES["max_filter"](), 16  # one position
    proof, cells, end = proof_of(core, side, side), c.cells(side) ** 2, core.i.p.end
    closes = Signal()
    place = proof.count(taken(core.i), restart=taken(core.i) & closes)
    proof.m.d.comb += closes.eq(end | (place == c.FRAMES_PER_STEP * cells - 1))
    proof.assume(~end | (place == 0) | (place == cells))
    claim_accounts(proof, sent=end, shown=core.o.p.end, due=closes, latency=3)
    proof.cover(core.o.valid & ~core.o.p.end)
    proof.check(tmp_path, "bmc", 30)


def claim_trigger(proof, core):
    hop, answer = core.i.p, core.o.p
    beats = proof.count(taken(core.i), restart=taken(core.o), bits=2)
    proof.claim(taken(core.o) == taken(core.i) & (beats == 3))
    proof.claim(hop.convincing & answer.emptied, when=core.o.valid & answer.event)
    proof.cover(taken(core.o) & hop.convincing & answer.emptied & ~answer.event)  # a pause


def test_trigger_answers_each_fourth_beat_and_an_event_empties_the_chains(tmp_path):
    core = CORES["trigger"]()
    proof = proof_of(core)
    claim_trigger(proof, core)
    proof.check(tmp_path, "bmc", 26)


def test_framer_sends_each_byte_once_and_then_the_check(tmp_path):
    core = Framer()
    proof, byte = Proof(core), core.o.p
    escaped = Signal()
    with proof.m.If(taken(core.o) & proof.on):
        proof.m.d.sync += escaped.eq(byte == ESCAPE)
    shown = byte
    for plain, stand_in in ESCAPED.items():
        shown = Mux(escaped & (byte == stand_in), plain, shown)
    claim_accounts(
        proof,
        sent=core.i.p.byte,
        shown=shown,
        due=1 + CRC_BYTES * core.i.p.last,
        counts=(byte != ESCAPE) & (byte != DELIMITER),
        latency=3 * (CRC_BYTES + 1) + 4,
    )
    proof.check(tmp_path, "bmc", 28)


class Leaky(wiring.Component):
    """A Skid that takes a beat even when it has no room."""

    i: In(streams.BYTES)
    o: Out(streams.BYTES)

    def elaborate(self, platform):
        m = Module()
        m.submodules.skid = skid = Skid(streams.BYTES)
        wiring.connect(m, skid.o, wiring.flipped(self.o))
        m.d.comb += [skid.i.valid.eq(self.i.valid), skid.i.p.eq(self.i.p), self.i.ready.eq(1)]
        return m


def test_a_buffer_that_drops_a_beat_is_refuted(tmp_path):
    with pytest.raises(Refuted, match=r"^bmc"):
        check_buffer(Leaky(), tmp_path)
