"""The parser recovers from anything.

These start with no reset, in any named state. The state register's spare code is left out: only an
upset reaches it, and only a reset leaves it.
"""

import pytest
from amaranth import Array, Cat, Const, Fragment, Mux, Signal
from amaranth.lib.crc.catalog import CRC4_G_704

from eded.hdl.link.parser import Event, Parser
from eded.hdl.link.protocol import CRC_BYTES, DELIMITER, ESCAPE, ESCAPED, Packet, encode
from eded.hdl.plumbing import taken
from tests.formal.proof import Proof, Refuted

SPECIAL = bytes([DELIMITER, ESCAPE])


def in_a_named_state(fragment):
    """Whether each state machine is in one of its states, rather than at a spare code."""
    machines = fragment.generated.values()
    return Cat(fsm.ongoing(state) for fsm in machines for state in fsm.encoding).any()


def from_any_state(parser):
    fragment = Fragment.get(parser, None)
    return Proof(parser, reset=False, fragment=fragment), in_a_named_state(fragment)


def test_no_input_leads_out_of_the_named_states_or_blocks(tmp_path):
    parser = Parser()
    proof, named = from_any_state(parser)
    proof.claim(named, when=proof.past(named))
    proof.claim(parser.i.ready, when=parser.o.ready)
    proof.cover(proof.past(named) & taken(parser.i))
    proof.check(tmp_path, "prove", 2)


def claim_packet(proof, *, heard, kind, sequence, payload, length, over, intact=1):
    """Once `heard` is set, just the payload and a verdict come out. All is out when `over`."""
    o, event = proof.o, proof.o.p
    seen, showing = proof.count(heard & taken(o), bits=4), heard & o.valid
    proof.claim((event.kind == kind) & (event.sequence == sequence), when=showing)
    proof.claim(event.event == Event.BYTE, when=showing & (seen < length))
    verdict = Mux(intact, Event.GOOD, Event.BAD)
    proof.claim(event.event.as_value() == verdict, when=showing & (seen == length))
    proof.claim(event.byte == Array(payload)[seen], when=showing & (seen < length))
    proof.claim(seen <= length, when=showing)
    proof.claim(o.valid | (seen == length + 1), when=over)
    proof.cover(over & (seen == length + 1) & intact)


def after_delimiter(proof, delimited):
    """Set once the verdict on whatever came before the first delimiter is out of the way."""
    heard = Signal()
    proof.m.d.sync += heard.eq(heard | delimited & (proof.o.ready | ~proof.o.valid))
    return heard


def check_recovery(packet, wire, folder, pauses=3):
    parser = Parser()
    proof, named = from_any_state(parser)
    proof.assume(named | proof.past(1))
    sent = proof.count(taken(parser.i), bits=5)
    over = sent == len(wire)
    proof.assume(~parser.i.valid | ~over & (parser.i.p == Array(map(Const, wire))[sent]))
    claim_packet(
        proof,
        heard=after_delimiter(proof, sent != 0),
        kind=packet.kind,
        sequence=packet.sequence,
        payload=[Const(byte, 8) for byte in packet.payload],
        length=len(packet.payload),
        over=over,
    )
    proof.check(folder, "bmc", len(wire) + 2 + pauses)


def test_an_encoded_packet_arrives_from_any_state_under_gaps_and_stalls(tmp_path):
    packet = Packet(DELIMITER, ESCAPE, SPECIAL + b"\xdc")
    check_recovery(packet, encode(packet), tmp_path)


def test_any_short_packet_arrives_from_any_state_and_is_good_only_if_intact(tmp_path, monkeypatch):
    # Comparing two CRC-32s of unknown bytes is beyond the solver, so a short CRC stands in.
    algorithm, length = CRC4_G_704(data_width=8), 2
    monkeypatch.setattr("eded.hdl.link.parser.CRC", algorithm)
    parser = Parser()
    proof, named = from_any_state(parser)
    m = proof.m
    proof.assume(named | proof.past(1))
    kind, sequence, *payload = (proof.constant(8) for _ in range(2 + length))
    body = [kind, sequence, Const(length, 8), Const(0, 8), *payload]
    body += [proof.constant(8) for _ in range(CRC_BYTES)]
    m.submodules.crc = crc = algorithm.create()

    # Two clocks a byte keep the search small: the first holds its escape, or is a gap.
    wire = [(1, DELIMITER)]
    for byte in body:
        special, sent = (byte == DELIMITER) | (byte == ESCAPE), byte
        for plain, stand_in in ESCAPED.items():
            sent = Mux(byte == plain, stand_in, sent)
        wire += [(special, ESCAPE), (1, sent)]
    wire += [(1, DELIMITER)]
    clock = proof.count(1, bits=5)
    for time, (valid, byte) in enumerate(wire):
        proof.assume((clock != time) | (parser.i.valid == valid) & (parser.i.p == byte))
    for place, byte in enumerate(body, start=1):
        with m.If(clock == 2 * place):
            m.d.comb += [crc.valid.eq(1), crc.data.eq(byte)]
    over = clock >= len(wire)
    proof.assume(parser.o.ready & ~(over & parser.i.valid))

    heard = after_delimiter(proof, clock != 0)
    claim_packet(
        proof,
        heard=heard,
        kind=kind,
        sequence=sequence,
        payload=payload,
        length=length,
        over=over,
        intact=crc.match_detected,
    )
    proof.cover(over & (payload[0] == DELIMITER) & ~crc.match_detected)
    proof.check(tmp_path, "bmc", len(wire) + 2)


def test_recovery_without_the_opening_delimiter_is_refuted(tmp_path):
    packet = Packet(1, 2, b"3")
    with pytest.raises(Refuted, match=r"^bmc"):
        check_recovery(packet, b"\x00" + encode(packet)[1:], tmp_path)
