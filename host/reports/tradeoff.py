"""The plot of misses against false alarms an hour."""

import math
from dataclasses import dataclass

from eded.host.evaluation.tradeoff import Point, TradeOff

_WIDTH, _HEIGHT = 240, 100  # units, which also bound the curve's points


@dataclass(frozen=True)
class Plot:
    path: str  # for SVG
    own: tuple[int, int]
    ticks: dict[int, int]  # each rate's place
    unmeasured: int  # the width of the rates that the video is too short to show


def plot(trade_off: TradeOff) -> Plot:
    """The scale of rates is logarithmic, except that it starts at 0."""
    most = max(trade_off.own.false_alarms_per_hour, trade_off.least_measurable, 10)
    rates = [0, *(10**power for power in range(math.ceil(math.log10(most)) + 1))]

    def across(rate: float) -> int:
        return round(_WIDTH * math.asinh(2 * rate) / math.asinh(2 * rates[-1]))

    def place(point: Point) -> tuple[int, int]:
        return across(point.false_alarms_per_hour), round(_HEIGHT * (1 - (point.miss_rate or 0)))

    (_, first), *rest = dict.fromkeys(map(place, trade_off.points))
    return Plot(
        f"M0 {first}" + "".join(f"H{x}V{y}" for x, y in rest),
        place(trade_off.own),
        {rate: across(rate) for rate in rates},
        across(trade_off.least_measurable),
    )
