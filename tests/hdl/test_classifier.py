import numpy as np
import pytest
from amaranth.sim import Simulator

from eded.golden import Config, Parameters, Result, Rule, classify
from eded.golden import config as c
from eded.golden.events import follow
from eded.golden.parameters import LOWEST_SCORE
from eded.golden.patches import PATCH_SHAPE
from eded.hdl.classifier import Classifier, clocks
from eded.hdl.settings import weight_bytes, weight_count
from eded.hdl.streams import NO_LABEL, Item
from tests.hdl.harness import Case, beats, check, settings, small
from tests.hdl.test_matching import match_beats

both_grades = pytest.mark.parametrize("speed", [1, 2])
every_adder = pytest.mark.parametrize("speed", [1, 2, 5])
HIGHEST_THRESHOLD = -LOWEST_SCORE - c.THRESHOLD_STEP


def result_beats(port, results):
    """The beats of a clip's or a stream's results, one a hop."""
    found = []
    for result in results:
        label = NO_LABEL if result.label is None else result.label
        items = [0] * len(result.matches) + [1] * len(result.scores) + [2]
        final = [False] * (len(items) - 1) + [result is results[-1]]
        found += beats(
            port, value=[*result.matches, *result.scores, label], item=items, final=final
        )
    return found


def so_far(hops, parameters):
    """What clip mode gives after each hop."""
    clips = (classify(hops[: count + 1], parameters) for count in range(len(hops)))
    return [Result(hop, clip.scores, clip.label) for hop, clip in zip(hops, clips, strict=True)]


def model(weights, bias, **rule):
    prototypes = np.zeros((np.shape(weights)[-1], *PATCH_SHAPE), np.uint16)
    return Parameters(prototypes, np.int8(weights), np.int32(bias), Rule(**rule))


def case(core, parameters, clips, stream=False):
    classes, states, count = parameters.weights.shape
    sent, wanted = [], []
    for hops in map(np.array, clips):
        results = list(follow(hops, parameters)) if stream else so_far(hops, parameters)
        wanted += result_beats(core.o, results)
        for number, hop in enumerate(hops, start=1):
            sent += match_beats(core.i, hop, final=number == len(hops))
    hop = parameters.rule.hop if stream else parameters.rule.clip_hop
    load = list(weight_bytes(parameters))
    assert len(load) == weight_count(count, states, classes)
    config = Config(prototypes=count, states=states)
    return Case(sent, wanted, settings(config, None, classes, hop, stream), {"load": load})


def random_model(rng, classes, states, count, **rule):
    weights = rng.integers(-128, 128, (classes, states, count))
    return model(weights, rng.integers(-3000, 3000, (classes, states)), whole_clips=False, **rule)


def random_hops(rng, hops, count):
    """Small enough for scores to come within the soft maximum's range, and often still."""
    return rng.integers(0, c.NAT // 32, (hops, count)) * (rng.random((hops, 1)) < 0.7)


@every_adder
def test_a_whole_clip_as_one_hop_has_the_golden_scores_and_label(speed, tmp_path):
    core, rng, cases = (
        Classifier(small(speed, prototypes=9, states=1)),
        np.random.default_rng(0),
        [],
    )
    for weights, bias in [
        (rng.integers(-128, 128, (4, 1, 9)), rng.integers(-9999, 9999, (4, 1))),
        ([[[-128] * 9], [[127] * 9]], [[-c.MAX_BIAS], [c.MAX_BIAS]]),
        ([[[1]], [[2]], [[2]]], [[-5000]] * 3),  # a tie between negative scores
    ]:
        count = np.shape(weights)[-1]
        clips = [[c.MAX_MATCH] * count, [0] * count, rng.integers(0, c.MAX_MATCH, count)]
        cases.append(case(core, model(weights, bias), [[clip] for clip in clips]))
    check(core, cases, tmp_path)


@every_adder
def test_chains_are_golden_after_each_hop_of_a_clip(speed, tmp_path):
    core, rng = Classifier(small(speed, states=4)), np.random.default_rng(1)
    cases = [
        case(
            core,
            random_model(rng, classes, states, 2, label_threshold=threshold),
            [random_hops(rng, 4, 2), [[0, 0], [0, 9]]],
        )
        for classes, states, threshold in [(3, 3, 2048), (2, 4, HIGHEST_THRESHOLD)]
    ]
    check(core, cases, tmp_path)


@both_grades
def test_the_soft_maximum_is_golden_at_each_end_of_its_range(speed, tmp_path):
    core, edge = Classifier(small(speed)), c.SOFT_RANGE
    # The first hop scores 0, and the second scores the difference.
    parameters = model([[[0, 64, 1]], [[0, -64, -1]]], [[0], [0]], whole_clips=False)
    differences = [0, 1, 4, c.NAT - 1, c.NAT, 2 * c.NAT, edge - 4, edge - 3, edge, edge + 1]
    differences += [4 * c.NAT, 8 * c.NAT]
    clips = [[[1, 0, 0], [1, *divmod(difference, 64)]] for difference in differences]
    check(core, [case(core, parameters, clips)], tmp_path)


@both_grades
def test_a_stream_has_the_golden_scores_and_events(speed, tmp_path):
    core, rng, cases, events = Classifier(small(speed)), np.random.default_rng(2), [], 0
    for classes, states, rule in [
        (3, 2, dict(rest=1, gap=2, pause=3, none=1, opposites=(2, 1, 0), event_threshold=1024)),
        (2, 1, dict(rest=2, gap=3, pause=1, leak=c.MAX_LEAK, event_threshold=LOWEST_SCORE)),
    ]:
        parameters = random_model(rng, classes, states, 2, **rule)
        streams = [random_hops(rng, 12 if speed == 1 else 40, 2), random_hops(rng, 2, 2)]
        events += sum(result.label is not None for result in follow(streams[0], parameters))
        cases.append(case(core, parameters, streams, stream=True))
    assert events >= 3
    check(core, cases, tmp_path)


def test_the_threshold_and_the_rise_are_judged_to_the_last_unit(tmp_path):
    core, threshold, bias = Classifier(small()), 256, -2 * c.SOFT_RANGE
    rule = dict(label_threshold=threshold, event_threshold=threshold, rest=1, leak=0)
    parameters = model([[[127, 1]], [[0, 0]]], [[bias], [4 * bias]], whole_clips=False, **rule)
    far = threshold - c.SOFT_RANGE  # too far below to add anything
    scripts = [(threshold - 1, far), (threshold, far + 3), (threshold, far + 4)]
    clips = [[*(divmod(score - bias, 127) for score in scores), (0, 0)] for scores in scripts]
    assert [[hop.label for hop in follow(np.array(clip), parameters)] for clip in clips] == [
        [None, None, None],
        [None, 0, None],
        [None, None, 0],
    ]
    check(core, [case(core, parameters, clips, stream) for stream in (False, True)], tmp_path)


@every_adder
def test_a_hop_takes_the_clocks_that_are_promised(speed):
    core = Classifier(small(speed, prototypes=4, states=2, classes=2))

    async def bench(context):
        context.set(
            core.settings.as_value(), *settings(Config(prototypes=4, states=2), None, 2).values()
        )
        context.set(core.o.ready, 1)
        await context.tick()
        for place in range(4):
            context.set(core.i.p, {"last": place == 3})
            context.set(core.i.valid, 1)
            await context.tick().until(core.i.ready)
        spent, labelled = 0, core.o.valid & (core.o.p.item == Item.LABEL)
        while spent < 9999 and not context.get(labelled):
            spent += 1
            await context.tick()
        assert spent == clocks(core.hardware)

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
