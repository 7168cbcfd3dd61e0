"""The deep cores and the AXI ports, for all time: pytest tests/formal/unbounded.py

These need ABC and take minutes, so they are not among the quick tests. A read from a memory may
give anything, so the claims are about handshakes, counts and order. Only where a latency is given
is it also proved that the core cannot hang.
"""

from types import SimpleNamespace

import pytest
from amaranth import Cat, Mux, Signal

from eded.golden import config as c
from eded.golden.scaler import Scaling
from eded.hdl import streams
from eded.hdl.alignment import Aligner
from eded.hdl.axi.lite import RegisterFile
from eded.hdl.axi.scaler import StreamScaler
from eded.hdl.axi.video import Gate
from eded.hdl.bands import Bands
from eded.hdl.events import Trigger
from eded.hdl.matching import Matcher
from eded.hdl.motion import BlockSearch
from eded.hdl.patches import Patches
from eded.hdl.plumbing import Counter, Raster, taken
from tests.formal.proof import Proof, Refuted
from tests.formal.test_streams import Leaky, claim_accounts, claim_trigger, proof_of, smallest


def position(proof, step, length, restart=0):
    """A count of `step` that wraps at `length`, and whether it is at its last value."""
    is_last = Signal()
    place = proof.count(step, restart=restart | step & is_last, bits=(length - 1).bit_length())
    proof.m.d.comb += is_last.eq(place == length - 1)
    return place, is_last


def arrivals(core):
    """Whether data is taken, and whether an end is."""
    return taken(core.i) & ~core.i.p.end, taken(core.i) & core.i.p.end


def set_free(proof, *inputs):
    proof.m.d.comb += [port.eq(proof.free(len(port))) for port in inputs]


def check_stream(proof, core, folder, *, due, most, latency=None):
    """Stable, and accounted with the place of each `end` tracked."""
    end, o = core.i.p.end, core.o
    claim_accounts(proof, sent=end, shown=o.p.end, due=Mux(end, 1, due), most=most, latency=latency)
    proof.claim(proof.holds_still(o))
    proof.cover(taken(o) & ~o.p.end)
    proof.check_for_ever(folder)


class TinyAligner(Aligner):
    """Its frames are two rows of two beats, and its shifts come from outside."""

    def __init__(self, hardware):
        super().__init__(hardware)
        self.found = streams.SHIFTS.create()

    def pixel_raster(self, m):
        return Raster(m, Counter(m, 1), Counter(m, 1))

    def _find_shifts(self, m, can_take):
        m.d.comb += self.i.ready.eq(can_take)
        return self.found


@pytest.mark.parametrize("speed", [1, 4])
def test_aligner_gives_each_whole_frame_but_a_clips_first(speed, tmp_path):
    core = TinyAligner(smallest(speed))
    proof, beats = proof_of(core), 4
    set_free(proof, core.found.valid, core.found.p.as_value())
    arriving, ending = arrivals(core)
    _, closes = position(proof, arriving, beats, ending)
    later = Signal()
    proof.m.d.sync += later.eq(proof.on & ~ending & (later | arriving & closes))
    check_stream(proof, core, tmp_path, due=Mux(closes & later, beats, 0), most=2 * beats + 4)


def test_bands_gives_a_beat_for_each_cell(tmp_path):
    core, side = Bands(smallest(4)), 16
    proof, (arriving, _) = proof_of(core, side, side), arrivals(core)
    set_free(proof, core.read.band)
    _, row_ends = position(proof, arriving, c.cells(side))
    _, last_row = position(proof, arriving & row_ends, c.CELL)
    check_stream(proof, core, tmp_path, due=last_row, most=4)


def test_block_search_gives_a_code_for_each_cell(tmp_path):
    core = BlockSearch(smallest(4))
    proof = proof_of(core)
    set_free(proof, core.read.bands_ready, core.read.kept.as_value(), core.read.before.as_value())
    proof.cover(taken(core.i) & core.i.p.busy & ~core.i.p.end)
    check_stream(proof, core, tmp_path, due=1, most=2)


def test_patches_gives_every_patch_of_each_step_from_the_third_and_ends_its_hop(tmp_path):
    core, side = Patches(smallest()), 24  # one patch
    proof, (arriving, ending) = proof_of(core, side, side, hop=1), arrivals(core)
    proof.m.d.comb += core.settings.min_patch_bits.eq(0)  # so that the patch is always sent
    place, closes = position(proof, arriving, c.positions(side) ** 2)
    proof.assume(~ending | (place == 0))
    filled = Signal()
    steps = proof.count(arriving & closes & ~filled, restart=ending, bits=2)
    proof.m.d.comb += filled.eq(steps == c.PATCH_STEPS - 1)
    end, o, beats = core.i.p.end, core.o, c.PATCH**2 + 1
    due = Mux(end, 1, Mux(closes & filled, beats, 0))
    claim_accounts(proof, sent=end, shown=o.p.final, due=due, most=beats + 4, latency=None)
    proof.claim(proof.holds_still(o))
    proof.cover(taken(o) & o.p.end & ~o.p.final)
    proof.check_for_ever(tmp_path)


def test_matcher_gives_a_match_for_each_prototype_at_each_end(tmp_path):
    core = Matcher(smallest(1))
    proof, count, i, o = proof_of(core), core.hardware.prototypes, core.i, core.o
    due = Mux(i.p.end, count, 0)
    claim_accounts(proof, sent=i.p.final, shown=o.p.final, due=due, most=count, latency=None)
    proof.claim(o.p.last == position(proof, taken(o), count)[1], when=o.valid)
    proof.claim(proof.holds_still(o))
    proof.cover(taken(i) & ~i.p.end)
    proof.check_for_ever(tmp_path)


def test_trigger_answers_each_hop_once(tmp_path):
    core = Trigger(4)
    proof = proof_of(core)
    claim_trigger(proof, core)
    proof.claim(proof.count(1, restart=~core.i.valid | core.i.ready | ~core.o.ready) <= 2)
    proof.check_for_ever(tmp_path)


def test_the_scaler_gives_a_beat_for_each_pair_of_squares(tmp_path):
    core = StreamScaler(Scaling(2, 2, 1, 6, 4), lanes=2)  # with a margin of one pixel
    proof, (arriving, ending) = Proof(core), arrivals(core)
    place, _ = position(proof, arriving, 6 * 4)
    proof.assume(~ending | (place == 0))
    check_stream(proof, core, tmp_path, due=place == 2 * 6 + 4, most=5, latency=6)


def test_the_video_port_passes_whole_frames_or_reports_a_fault(tmp_path):
    core, side = Gate(smallest(4)), 8
    proof, i, o = proof_of(core, side, side), core.i, core.o
    set_free(proof, core.length, core.end)
    proof.m.d.comb += core.seek.eq(proof.constant(1))
    passing, faulty = taken(o) & ~o.p.end, core.fault.as_value().any()
    x, line_ends = position(proof, passing, side // core.hardware.lanes)
    y, _ = position(proof, passing & line_ends, side)
    between, begun = (x == 0) & (y == 0), Signal()
    proof.m.d.sync += begun.eq(proof.on & (begun | passing))
    proof.claim(taken(i) == passing + core.skipped)
    proof.claim(core.seek & ~begun & ~i.p.tuser, when=core.skipped)
    proof.claim(o.p.pixels.as_value() == i.p.tdata, when=passing)
    proof.claim((i.p.tuser == between) & (i.p.tlast == line_ends), when=passing)
    proof.claim(between, when=o.valid & o.p.end)
    proof.claim(~o.valid & ~i.ready, when=faulty)
    proof.claim(proof.count(1, restart=~i.valid | i.ready | ~o.ready | o.valid | faulty) <= 2)
    proof.cover(taken(o) & o.p.end & begun)
    proof.cover(core.skipped)
    proof.cover(faulty)
    proof.check_for_ever(tmp_path)


def test_the_register_port_answers_each_request_once_and_holds_its_answers(tmp_path):
    core = RegisterFile({})
    proof, bus = Proof(core), core.bus

    def channel(name, *fields):
        valid, ready, *payload = (getattr(bus, name + end) for end in ("valid", "ready", *fields))
        return SimpleNamespace(valid=valid, ready=ready, p=Cat(payload))

    aw, w, ar = channel("aw", "addr"), channel("w", "data", "strb"), channel("ar", "addr")
    b, r = channel("b", "resp"), channel("r", "data", "resp")
    set_free(proof, core.busy, b.ready, r.ready, core.value["scores"].as_value())
    for request in (aw, w, ar):
        set_free(proof, request.valid, request.p)
        proof.assume(proof.holds_still(request))
    proof.claim(taken(aw) == taken(w))
    for request, asking, answer, held_up in [
        (aw, aw.valid & w.valid, b, core.busy),
        (ar, ar.valid, r, 0),
    ]:
        owed = proof.count(taken(request) - taken(answer), bits=2)
        proof.claim(proof.holds_still(answer))
        proof.claim(owed <= 1)
        proof.claim(owed == 1, when=answer.valid)
        proof.claim(proof.count(1, restart=~(asking | owed.any()) | answer.valid | held_up) <= 4)
        proof.cover(taken(answer) & proof.past(answer.valid & ~answer.ready) & answer.p.any())
    proof.check_for_ever(tmp_path)


def test_a_buffer_that_drops_a_beat_is_refuted_without_a_latency(tmp_path):
    core = Leaky()
    proof = Proof(core)
    claim_accounts(proof, sent=1, shown=1, latency=None)
    with pytest.raises(Refuted, match=r"^pdr"):
        proof.check_for_ever(tmp_path)
