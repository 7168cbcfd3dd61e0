"""Both ends of the link, fed packets whose checks are right but whose contents are anything."""

import random

import pytest

from eded.errors import EdedError
from eded.hdl.link import protocol
from eded.hdl.link.protocol import Kind, Packet
from eded.host.backends.device import Driver
from tests.sim.test_faults import CLIP, MODEL, Cable, connect, run_whole
from tests.sim.test_faults import seeded_and_impatient as seeded_and_impatient


def any_bytes(rng, most):
    special = [protocol.DELIMITER, protocol.ESCAPE, *protocol.ESCAPED.values(), 0, 255]
    return bytes(rng.choice([*special, rng.randrange(256)]) for _ in range(rng.randrange(most)))


def test_a_device_recovers_from_whatever_it_is_sent():
    rng, cable = random.Random(0), Cable()
    for _ in range(25):
        driver = connect(cable)
        run_whole(driver)
        sequence = driver.link.sequence
        for _ in range(rng.randrange(1, 20)):
            sequence = (sequence + 1 + (rng.random() < 0.05)) % 256
            packet = Packet(rng.choice([*Kind, 0, 0xC0]), sequence, any_bytes(rng, 40))
            cable.device.write(protocol.encode(packet) if rng.random() < 0.9 else packet.payload)
    run_whole(connect(cable))


@pytest.mark.parametrize("run", [Driver.run, Driver.follow, Driver.codes])
def test_the_host_answers_any_reply_with_a_result_or_one_line(run):
    rng, refused = random.Random(0), 0

    def spoil(direction, _, data):
        packet = protocol.decode(data.strip(b"\xc0"))
        if direction == "out":
            return data
        payload = bytearray(packet.payload)
        if packet.kind == Kind.STATUS:
            payload[7] |= 4  # claims that it can send the motion field
        if rng.random() < 0.3:
            payload[rng.randrange(len(payload))] = rng.choice([0, 1, 128, 255])
            payload = rng.choice([payload, payload, payload[: rng.randrange(30)], payload + b"\1"])
        return protocol.encode(packet._replace(payload=bytes(payload)))

    for _ in range(80):
        cable = Cable()
        cable.spoil = spoil
        try:
            outcome = run(Driver(cable, MODEL.config, MODEL.parameters), CLIP[:8])
            if run is Driver.run:
                assert MODEL.label(outcome) in (None, *MODEL.classes)
                assert len(outcome.matches) == MODEL.config.prototypes
            else:
                list(outcome)
        except EdedError as error:
            assert str(error).startswith("the simulator: ") and "\n" not in str(error)
            refused += 1
    assert refused > 20
