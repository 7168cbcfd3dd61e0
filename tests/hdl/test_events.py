import numpy as np

from eded.golden import Rule, events
from eded.hdl.events import Trigger
from eded.hdl.settings import rule_times
from eded.sim.bench import Run, run_bench
from tests.hdl.harness import TRAFFIC, beats


def case(core, rule, hops):
    """`hops` are (moving, leader, change of the top score, last)."""
    golden, before, top, sent, wanted = events.Trigger(rule), None, 0, [], []
    for moving, leader, change, last in hops:
        top = (top if before is not None else 0) + change * moving
        live = moving or before is not None
        fields = dict(
            leader=leader,
            opposite=rule.opposite(leader),
            moving=moving,
            rose=moving and (before is None or top > before - rule.leak),
            convincing=live and top >= rule.event_threshold and leader != rule.none,
            last=last,
        )
        repeated = {name: [value] * 4 for name, value in fields.items()}
        sent += beats(core.i, time=rule_times(rule), **repeated)
        event, emptied = golden.step(moving, leader, top, last)
        wanted.append((live, event is not None, live and emptied))
        before = top if live and not emptied else None
    return sent, wanted


def check(core, cases, folder):
    runs = [
        Run({"i": sent}, len(wanted), gaps=gaps, stalls=stalls)
        for (sent, wanted), (gaps, stalls) in zip(cases, TRAFFIC, strict=False)
    ]
    for (_, wanted), output in zip(cases, run_bench(core, runs, folder), strict=True):
        answers = (core.o.p.shape().from_bits(int(bits, 2)) for bits in output)
        # Whether empty chains are emptied again makes no difference.
        got = [
            (live, a.event, live and a.emptied)
            for (live, *_), a in zip(wanted, answers, strict=True)
        ]
        assert got == wanted


def test_events_are_golden_on_random_hops(tmp_path):
    core, rng, cases = Trigger(4), np.random.default_rng(0), []
    for rest, gap, pause, turn in [(1, 1, 9, 1), (2, 3, 9, 0), (5, 2, 4, 0), (1, 1, 6, 2)]:
        times = dict(rest=rest, gap=gap, pause=pause, turn=turn)
        rule = Rule(leak=0, none=3, opposites=(1, 0, 2, 3), **times)
        hops = [
            (
                rng.random() < 0.7,
                int(rng.integers(4)),
                int(rng.integers(-2, 4)),
                rng.random() < 0.02,
            )
            for _ in range(150)
        ]
        cases.append(case(core, rule, hops))
    check(core, cases, tmp_path)


def test_counters_that_wrap_change_nothing(tmp_path):
    core, rising, still = Trigger(2), (True, 0, 1, False), (False, 0, 0, False)
    sunk, lifted = (True, 0, -1, False), (True, 0, 0, False)
    cases = [
        case(core, Rule(leak=0, rest=255, gap=255, pause=255), [rising] * 511 + [still] * 256),
        case(core, Rule(leak=0, gap=2), [rising] + [still] * 260 + [rising, lifted, lifted]),
        case(core, Rule(leak=0), [rising, lifted, lifted] + [sunk] * 258 + [(True, 0, 999, True)]),
    ]
    check(core, cases, tmp_path)
