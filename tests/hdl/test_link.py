import random

from eded.golden import Config
from eded.hdl.link.device import Device
from eded.hdl.link.framer import Framer
from eded.hdl.link.parser import Event, Parser
from eded.hdl.link.protocol import HEADER, STATUS, Kind, Packet, decode, encode
from eded.hdl.settings import SETTINGS, pack_settings
from eded.sim.bench import Run, run_bench
from tests.hdl.harness import TRAFFIC, Case, beats, check, small


def packets(count):
    rng = random.Random(0)
    awkward = [0xC0, 0xDB, 0xDC, 0xDD, 0, 7]
    return [
        Packet(rng.choice(awkward), rng.choice(awkward), bytes(rng.choices(awkward, k=length)))
        for length in [0, 1, 0xC0, 300, *rng.choices(range(12), k=count)]
    ]


def test_the_framer_writes_what_the_host_would(tmp_path):
    core, sent, wanted = Framer(), [], []
    for packet in packets(60):
        body = list(HEADER.pack(*packet[:2], len(packet.payload)) + packet.payload)
        sent += beats(core.i, byte=body, last=[0] * (len(body) - 1) + [1])
        wanted += encode(packet)
    check(core, [Case(sent, wanted)] * len(TRAFFIC), tmp_path)


def test_the_parser_accepts_whole_packets_and_none_that_is_damaged(tmp_path):
    core, rng, wire, whole = Parser(), random.Random(1), bytearray(), []
    for packet in packets(150):
        frame = bytearray(encode(packet))
        # Some damage to an escape leaves the packet as it was.
        inner = range(1, len(frame) - 1)
        place = rng.choice([i for i in inner if 0xDB not in frame[i - 1 : i + 1]])
        damage = rng.choice([b"", frame[place : place + 1] * 2, bytes([frame[place] ^ 0x21])])
        frame[place : place + 1] = damage
        assert not any(map(decode, bytes(frame).split(b"\xc0")))
        wire += frame + encode(packet)
        whole.append(packet)
    runs = [Run({"i": list(wire)}, 1, gaps=gaps, stalls=stalls) for gaps, stalls in TRAFFIC]
    for output in run_bench(core, runs, tmp_path):
        good, payload = [], b""
        for beat in (core.o.p.shape().from_bits(int(bits, 2)) for bits in output):
            if beat.event == Event.GOOD:
                good.append(Packet(beat.kind, beat.sequence, payload))
            payload = payload + bytes([beat.byte]) if beat.event == Event.BYTE else b""
        assert good == whole


def test_the_device_runs_only_on_settings_that_fit(tmp_path):
    usual = SETTINGS.from_bits(pack_settings(Config(prototypes=5), 3, 32, 32))
    fitting = [("min_patch_bits", 1), ("min_patch_bits", 128), ("classes", 4)]
    changes = [*fitting, ("min_patch_bits", 0), ("classes", 5), ("prototypes", 0), ("rows", 3)]
    runs = []
    for name, value in changes:
        word = SETTINGS.const({field: usual[field] for field in SETTINGS.members} | {name: value})
        start = Packet(Kind.START, 0, word.as_bits().to_bytes(SETTINGS.size // 8, "little"))
        wire = encode(start) + encode(Packet(Kind.PING, 1))
        runs.append(Run({"i": list(wire)}, 1, {"lost": 0}))
    for change, output in zip(changes, run_bench(Device(small(1)), runs, tmp_path), strict=True):
        reply = decode(bytes(int(bits, 2) for bits in output).strip(b"\xc0"))
        status = STATUS.from_bits(int.from_bytes(reply.payload, "little"))
        assert status.running == (change in fitting), change
