"""The stand-alone top levels at their pins. A frame is 800,000 clocks, so the films are short."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import groupby

import numpy as np
import pytest
from amaranth.sim import Simulator

import eded
from eded import golden
from eded.boards import BOARDS, find_board
from eded.boards.design import Design
from eded.errors import EdedError
from eded.golden import config as c
from eded.golden.scaler import SENSOR_HEIGHT, SENSOR_WIDTH, Scaling, scale
from eded.hdl.hardware import Hardware
from eded.hdl.standalone.flash import MODEL_ADDRESS, flash_image
from eded.hdl.standalone.ov7670 import frame_clocks
from eded.hdl.standalone.state import ENQUIRY, State
from eded.hdl.standalone.system import PULSE_SECONDS, Baked
from eded.hdl.worst_case import most_patches
from eded.host.dataset import scan
from eded.host.deployment.building import plan, sized_for
from eded.host.model import Model
from eded.sim.pins.camera import CameraBench
from tests import scenes
from tests.boards.benches import MODEL
from tests.sim.builds import EAGER

NAMES = ("wave", "grüßen", "jump")
RATE = Fraction(30)
SET_UP = 2  # frames that pass before the first that counts; reading the flash takes one more
FRAMES = c.MIN_FRAMES + 3 * c.FRAMES_PER_STEP  # for two events


def model_of(config, frames, names=NAMES):
    parameters = scenes.parameters(frames[: c.MIN_FRAMES], config, len(names), **EAGER)
    return Model(config, parameters, names, RATE)


def blank_model(config, names=NAMES):
    return model_of(config, scenes.blank(c.MIN_FRAMES, 32, 32), names)


def most_prototypes(board):
    """As the refusal of a model with too many gives it."""
    with pytest.raises(EdedError, match="would outrun it: a step needs") as refusal:
        plan(blank_model(replace(find_board(board).config, prototypes=256)), board, "camera")
    return int(re.search(r"--prototypes (\d+) or fewer", str(refusal.value))[1])


@cache
def build(board):
    """The design, its simulator, a film of noise, and its events. A slip would change those."""
    config = find_board(board).config
    count = most_prototypes(board) if board == "icebreaker" else 24
    config, scaling = replace(config, prototypes=count), Scaling.within(config)
    square = np.ones((1, scaling.factor, scaling.factor), np.uint8)
    pictures = np.kron(scenes.noise(FRAMES, scaling.height, scaling.width), square)
    pictures ^= scenes.noise(*pictures.shape, seed=1) & 7  # a grain that the scaler must average
    frames = [scale(picture, scaling) for picture in pictures]
    assert {len(step) for step in scenes.outputs(frames, config, "patches")} == {
        most_patches(scaling.width, scaling.height)
    }
    model = model_of(config, frames)
    # The first event ties the classes 1 and 2, with 0 a point behind.
    _, first, _ = golden.detect(frames[: c.MIN_FRAMES + 2], config, model.parameters)
    model.parameters.bias[:, -1] += [0, 1, 1] - first.scores
    design = plan(model, board, "camera")
    return design, CameraBench.compile(design.top()), pictures, events(model, frames)


def events(model, frames):
    """A camera's stream has no end, so the result for that is left out."""
    *hops, _ = golden.detect(frames, model.config, model.parameters)
    return [hop.label for hop in hops if hop.label is not None]


def power_up(design, library, flash=b""):
    bench = CameraBench(library, design.clock_mhz, design.uart_baud, flash, drift=0.05)
    for _ in range(SET_UP + design.from_flash):
        bench.film(np.zeros((SENSOR_HEIGHT, SENSOR_WIDTH), np.uint8))
    return bench


def text(names, labels):
    return "".join(f"{names[label]}\r\n" for label in labels).encode()


@pytest.mark.parametrize("board", ["ulx3s-25f", "icebreaker"])
def test_events_are_golden_and_keep_pace_on_noise_until_a_frame_tears(board):
    design, library, pictures, labels = build(board)
    assert (len(labels), labels[0]) == (2, 1)
    bench = power_up(design, library, flash_image(b"", design.model.parameters))
    start, frame = bench.clocks, frame_clocks(design.clock_mhz, RATE)
    for number, picture in enumerate([*pictures, *pictures[:3]]):
        bench.put({1: b"wave\r\n", 2: bytes([ENQUIRY])}.get(number, b""))  # an echo asks nothing
        bench.film(picture)
    # This frame would complete the next event, but has a line too many.
    lines = bench.sensor.frame()
    bench.film(pictures[3], lines[:200] + lines[199:])
    assert bench.leds == 0  # between two blinks
    bench.put(bytes([ENQUIRY]))
    bench.film(pictures[4], lines[:250])
    assert bench.get() == b"# running\r\n" + text(NAMES, labels) + b"# no picture\r\n"
    events_shown = [label + 1 for label, _ in groupby(labels)]
    assert bench.shown == [0, State.RUNNING.value, 0, *events_shown, 0]

    times, patterns = zip(*bench.pulses, strict=True)
    assert patterns == (1 << labels[0], 0, 1 << labels[1], 0)
    assert times[1] - times[0] == times[3] - times[2] == PULSE_SECONDS * design.clock_mhz * 1e6
    # The ninth frame raises the first event. A growing backlog would delay the second by more.
    assert 0 < times[0] - start - 9 * frame < 2.2 * frame
    # The scene moves an event by hundreds of clocks, and a prototype too many by thousands.
    assert times[2] - times[0] == pytest.approx(4 * frame, abs=1000)


def test_a_real_clip_gives_the_golden_events_of_a_trained_model(real_data):
    data = scan(real_data / "finger-gestures")
    ways = ("left", "right", "up", "down")
    swipes = [pair for pair in zip(data.clips, data.labels, strict=True) if pair[1] in ways]
    clips, names = zip(*swipes[::3], strict=True)
    settings = sized_for("icebreaker", len(set(names)), {})
    model = eded.Recognizer(**settings, rate=10).fit(clips, names).model_
    scaling = Scaling.within(model.config)

    def filmed(clip):
        """The clip in the middle of the camera's picture, up to the frame that raises its event."""
        grown = np.kron(list(model.frames(clip)), np.ones((1, *[scaling.factor] * 2), np.uint8))
        spare = np.subtract((len(grown), SENSOR_HEIGHT, SENSOR_WIDTH), grown.shape)[:, None] // 2
        pictures = np.pad(grown, spare, mode="edge")
        pictures = np.concatenate([pictures, pictures[[-1] * 2 * model.parameters.rule.gap]])
        hops = golden.detect((scale(p, scaling) for p in pictures), model.config, model.parameters)
        found = [count for count, hop in enumerate(list(hops)[:-1]) if hop.label is not None]
        return pictures[: c.MIN_FRAMES + c.FRAMES_PER_STEP * found[0]] if found else ()

    for clip, name in swipes[1::3]:  # not trained on
        pictures = filmed(clip)
        labels = events(model, [scale(picture, scaling) for picture in pictures])
        if [model.classes[label] for label in labels] == [name]:
            break
    else:
        pytest.fail("the golden model found no swipe")
    # The same frames in quicker succession, since blank lines would only cost time.
    design = plan(replace(model, rate=RATE), "icebreaker", "camera")
    bench = power_up(design, CameraBench.compile(design.top()), flash_image(b"", model.parameters))
    for picture in [*pictures, *pictures[-2:]]:
        bench.film(picture)
    assert (bench.get(), bench.leds) == (text(model.classes, labels), labels[0] + 1)


@pytest.mark.parametrize("board", BOARDS)
def test_each_boards_own_model_keeps_pace_at_30_frames_a_second(board):
    names = tuple(f"{number:040}" for number in range(16))
    design = plan(blank_model(find_board(board).config, names), board, "camera")
    assert all(load.share < 1 for load in design.loads())


def test_one_prototype_more_than_the_refusal_allows_is_refused():
    config = replace(find_board("icebreaker").config, prototypes=most_prototypes("icebreaker") + 1)
    with pytest.raises(EdedError, match="--rate 29 or less"):
        plan(blank_model(config), "icebreaker", "camera")


@pytest.mark.parametrize(
    ("speed", "width", "work"), [(1, 320, "a row of pixels"), (2, 640, "a row of cells")]
)
def test_a_frame_too_large_to_keep_pace_is_refused(speed, width, work):
    model = blank_model(golden.Config(width, 480, prototypes=4, stabilise=False))
    baked = Baked(model.config, model.parameters, NAMES, RATE)
    hardware = Hardware.snug(model.config, len(NAMES), speed)
    with pytest.raises(ValueError, match=f"{work} needs .* smaller --width"):
        Design(find_board("ulx3s-85f"), hardware, "camera", baked).check_pace()


@pytest.mark.parametrize(
    ("window", "leak"), [(None, 128), (2, round(3 * c.NAT / 30)), (0.01, c.MAX_LEAK)]
)
def test_the_window_sets_the_leak(window, leak):
    design = plan(replace(MODEL, rate=RATE), "icebreaker", "camera", window=window)
    assert design.model.parameters.rule == replace(MODEL.parameters.rule, leak=leak)


@pytest.mark.parametrize("flipped", [0, 1])
def test_only_an_intact_model_starts_the_camera(flipped):
    """Nothing is found before the camera is set up, and that waits for the model's check."""
    design, library, *_ = build("icebreaker")
    image = bytearray(flash_image(b"", design.model.parameters))
    image[MODEL_ADDRESS + 1000] ^= flipped
    bench = power_up(design, library, bytes(image))
    assert (bench.sensor.registers[0x3A] == 0x04) == (not flipped)
    bench.put(bytes([ENQUIRY]))
    bench.unplug(100_000)
    wanted = (b"# bad model\r\n", State.BAD_MODEL.value) if flipped else (b"# starting\r\n", 0)
    assert (bench.get(), bench.leds) == wanted


@pytest.mark.parametrize(
    ("rate", "clock_mhz", "cause"), [(50, 25, "train with --rate 31"), (25, 50, "10 to 48 MHz")]
)
def test_what_the_camera_cannot_do_is_refused(rate, clock_mhz, cause):
    with pytest.raises(EdedError, match=cause):
        plan(replace(MODEL, rate=Fraction(rate)), "ulx3s-25f", "camera", clock_mhz=clock_mhz)


def test_the_class_for_no_action_takes_no_pulse_pin():
    rule = replace(MODEL.parameters.rule, none=1)
    model = replace(MODEL, parameters=replace(MODEL.parameters, rule=rule))
    system = plan(model, "ulx3s-25f", "camera").top().system
    pins = []

    async def bench(context):
        for label in range(len(model.classes)):
            context.set(system.labels.pulses, 1 << label)
            pins.append(context.get(system.pulses))

    simulator = Simulator(system)
    simulator.add_testbench(bench)
    simulator.run()
    assert pins == [0b01, 0, 0b10]
