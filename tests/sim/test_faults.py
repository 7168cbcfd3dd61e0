"""A bad link gives the right answer or an EdedError, and the next clip works."""

import random
from dataclasses import replace

import pytest

from eded import golden
from eded.errors import EdedError
from eded.hdl.link import protocol
from eded.hdl.link.protocol import Kind
from eded.host.backends.device import Driver
from eded.sim.simulator import SimulatedDevice
from tests import scenes
from tests.sim.builds import EAGER, SMALL, model_for, plain

CLIP = scenes.shaking(11, 32, 32)
MODEL = model_for(CLIP, prototypes=5, states=2, rule=EAGER)
WANTED = plain(golden.recognise(CLIP, MODEL.config, MODEL.parameters))
STEPS = [plain(hop) for hop in golden.detect(CLIP, MODEL.config, MODEL.parameters)]


@pytest.fixture(autouse=True)
def seeded_and_impatient(monkeypatch):
    monkeypatch.setattr("secrets.randbelow", random.Random(0).randrange)
    # Enough for CLIP. Waiting out every silence in full would take most of the time.
    monkeypatch.setattr("eded.sim.simulator.patience", lambda _: 20_000)


def at_a_byte(change):
    def damage(packet, rng):
        at = rng.randrange(len(packet))
        return packet[:at] + bytes(change(packet[at], rng)) + packet[at + 1 :]

    return damage


DAMAGE = {
    "byte dropped": at_a_byte(lambda byte, rng: []),
    "byte repeated": at_a_byte(lambda byte, rng: [byte, byte]),
    "bit flipped": at_a_byte(lambda byte, rng: [byte ^ 1 << rng.randrange(8)]),
    "packet dropped": lambda packet, rng: b"",
    "packet repeated": lambda packet, rng: packet * 2,
    "packet cut": lambda packet, rng: packet[: rng.randrange(len(packet))],
    "packet garbled": lambda packet, rng: rng.randbytes(len(packet)),
}


class Cable:
    """Wraps the simulator. `spoil(direction, index, packet)` gives what arrives instead."""

    name = "the simulator"

    def __init__(self, most=1 << 20):
        self.device, self.most = SimulatedDevice(SMALL[3]), most
        self.partial = self.arrived = b""
        self.mend()

    def mend(self):
        self.spoil, self.seen, self.reads = lambda *what: what[-1], {"out": [], "back": []}, 0

    def spoil_one(self, direction, index, damage, rng):
        self.spoil = lambda *at: damage(at[2], rng) if at[:2] == (direction, index) else at[2]

    def carry(self, direction, packet):
        self.seen[direction].append(packet)
        return self.spoil(direction, len(self.seen[direction]) - 1, packet)

    def write(self, data):
        self.device.write(self.carry("out", data))

    def read(self):
        self.reads += 1
        assert self.reads < 100_000, "the driver never gives up"
        while not self.arrived and (data := self.device.read()):
            *frames, self.partial = (self.partial + data).split(b"\xc0")
            self.arrived = b"".join(self.carry("back", b"\xc0%b\xc0" % f) for f in frames if f)
        data, self.arrived = self.arrived[: self.most], self.arrived[self.most :]
        return data


def connect(cable, model=MODEL):
    driver = Driver(cable, model.config, model.parameters)
    cable.mend()
    return driver


def run_whole(driver):
    assert plain(driver.run(CLIP)) == WANTED


def run_in_steps(driver):
    # Each step is judged as it comes: a later error would not take back a wrong one.
    for got, wanted in zip(driver.follow(CLIP), STEPS, strict=True):
        assert plain(got) == wanted


@pytest.mark.parametrize("run", [run_whole, run_in_steps])
@pytest.mark.parametrize("direction", ["out", "back"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_a_packet_never_changes_a_result(damage, direction, run):
    cable, rng, errors = Cable(), random.Random(damage + direction), 0
    run(connect(cable))
    packets = range(len(cable.seen[direction]))
    for index in sorted({packets[-1], *rng.sample(packets, min(len(packets), 5))}):
        driver = connect(cable)
        cable.spoil_one(direction, index, DAMAGE[damage], rng)
        try:
            run(driver)
        except EdedError as error:
            assert "\n" not in str(error)
            errors += 1
        cable.mend()
        run(driver)
    # A repeated last reply is harmless.
    assert errors or (damage, direction, run) == ("packet repeated", "back", run_whole)


def test_replies_may_come_a_byte_at_a_time():
    driver = connect(Cable(most=1))
    run_whole(driver)
    run_in_steps(driver)


def test_the_model_is_sent_once_and_sequence_numbers_wrap():
    cable = Cable()
    driver = connect(cable)
    for _ in range(20):
        run_whole(driver)
    kinds = [packet[1] for packet in cable.seen["out"]]
    assert len(kinds) > 256
    assert kinds.count(Kind.PROTOTYPES) == kinds.count(Kind.WEIGHTS) == 1


@pytest.mark.parametrize("direction", ["out", "back"])
@pytest.mark.parametrize("after", [0, 1])
def test_silence_is_reported(direction, after):
    cable = Cable()
    driver = connect(cable)
    cable.spoil = lambda way, index, packet: b"" if way == direction and index >= after else packet
    with pytest.raises(EdedError, match="no answer"):
        driver.run(CLIP)
    cable.mend()
    run_whole(driver)


@pytest.mark.parametrize("chatter", [b"login: " * 99, b"\xc0junk" * 99, b"\xc0" * 999])
def test_a_device_that_talks_something_else_is_given_up(chatter):
    cable = Cable()
    cable.device.read = lambda: b""
    read = cable.read
    cable.read = lambda: read() or chatter
    with pytest.raises(EdedError, match="not eded's packets"):
        connect(cable)


def test_a_bitstream_of_the_first_version_is_refused_before_it_is_sent_a_model():
    def as_version_1(direction, _, data):
        packet = protocol.decode(data.strip(b"\xc0"))
        older = packet._replace(payload=b"\1" + packet.payload[1:])
        return protocol.encode(older) if direction == "back" else data

    cable = Cable()
    cable.spoil = as_version_1
    with pytest.raises(EdedError, match=r"^the simulator: .* another version .* `eded build`.*$"):
        Driver(cable, MODEL.config, MODEL.parameters)
    assert [packet[1] for packet in cable.seen["out"]] == [Kind.PING]


def test_a_device_that_lost_power_is_given_the_model_again():
    cable = Cable()
    driver = connect(cable)
    run_whole(driver)
    cable.device = SimulatedDevice(SMALL[3])
    run_whole(driver)


def test_a_clip_given_up_halfway_does_not_spoil_the_next():
    driver = connect(Cable())
    assert plain(next(driver.follow(CLIP))) == STEPS[0]
    run_whole(driver)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (replace(MODEL, config=replace(MODEL.config, width=72)), "width is 72"),
        (replace(MODEL, config=replace(MODEL.config, height=48)), "height is 48"),
        (model_for(CLIP, prototypes=25), "prototypes is 25"),
        (model_for(CLIP, classes=5), "classes is 5"),
        (model_for(CLIP, states=4), "states is 4"),
    ],
)
def test_a_model_too_big_for_the_build_is_refused(model, cause):
    cable = Cable()
    with pytest.raises(EdedError, match=f"{cause} but the build holds"):
        connect(cable, model)
    run_whole(connect(cable))
