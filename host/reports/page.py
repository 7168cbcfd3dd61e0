"""The report as one HTML file, which needs neither a network nor scripts."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from eded.errors import EdedError
from eded.host.evaluation import Evaluation
from eded.host.evaluation.events import DetectionEvaluation
from eded.host.evaluation.precision import Curve
from eded.host.evaluation.tradeoff import Point, TradeOff, worded_rate
from eded.host.model import Model
from eded.host.reports import pictures
from eded.host.reports.content import MAX_GROUPS, Mistake, varied
from eded.host.reports.objects import found_objects
from eded.host.reports.of_clips import of_clips
from eded.host.reports.of_recordings import of_recordings
from eded.host.reports.prototypes import strongest
from eded.host.runtime.files import check_writable, replacing

_PLOT = 100  # units along each axis, which also bounds a curve's points
_WIDTH, _HEIGHT = 240, 100  # units of the trade-off's plot, which also bound the curve's points


def check_report(path: str | os.PathLike[str]) -> None:
    """Fail now if the report could not be written after the long work."""
    if Path(path).suffix.lower() not in (".html", ".htm"):  # so a slip cannot replace the data
        raise EdedError(f"{path}: a report is a web page; end the name in .html")
    check_writable(Path(path))


def write_report(
    path: str | os.PathLike[str],
    result: Evaluation | DetectionEvaluation,
    title: str = "Evaluation",
    settings: Mapping[str, object] | None = None,
) -> None:
    """`settings` are listed under the title, to say how the figures came about."""
    check_report(path)
    content = of_clips(result) if isinstance(result, Evaluation) else of_recordings(result)
    model = getattr(result.last_fold, "model_", None)
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["plotted"] = _plotted
    environment.filters["rate"] = worded_rate
    page = environment.get_template("page.html").render(
        title=title,
        settings=settings or {},
        content=content,
        plot=_trade_off_plot(content.trade_off) if content.trade_off else None,
        figures=content.figures(),
        groups=list(content.groups.items())[:MAX_GROUPS],
        rows=_with_nothing(content.classes, [truth for truth, _ in content.confusion]),
        columns=_with_nothing(content.classes, [said for _, said in content.confusion]),
        mistakes=[_illustrated(mistake) for mistake in varied(content.mistakes)],
        prototypes=strongest(model, content.examples) if isinstance(model, Model) else {},
        phases=model.config.states if isinstance(model, Model) else 1,
        objects=found_objects(result.last_fold),
    )
    with replacing(path) as temporary:
        # A file's name need not be valid Unicode.
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")


def _with_nothing(classes: Sequence[str], seen: list[str | None]) -> list[str | None]:
    return [*classes, None] if None in seen else [*classes]


def _illustrated(mistake: Mistake) -> tuple[Mistake, str | None]:
    try:
        return mistake, pictures.moving(mistake.clip)
    except EdedError:  # a clip that has gone since it was scored must not cost the whole report
        return mistake, None


def _plotted(curve: Curve) -> str:
    """An SVG path of steps, whose area is the average precision."""
    path: list[str] = []
    reached = 0
    rights, heights = np.rint(_PLOT * np.array([curve.recall, curve.envelope])).astype(int).tolist()
    for right, height in zip(rights, heights, strict=True):
        if right > reached:
            path.append(f"{'V' if path else 'M0 '}{_PLOT - height}H{right}")
            reached = right
    return "".join(path) + f"V{_PLOT}" if path else f"M0 {_PLOT}"


@dataclass(frozen=True)
class Plot:
    path: str  # for SVG
    operating_point: tuple[int, int]
    ticks: dict[int, int]  # each rate's place
    unmeasured: int  # the width of the rates that the video is too short to show


def _trade_off_plot(trade_off: TradeOff) -> Plot:
    """The scale of rates is logarithmic, except that it starts at 0."""
    most = max(trade_off.operating_point.false_alarms_per_hour, trade_off.least_measurable, 10)
    rates = [0, *(10**power for power in range(math.ceil(math.log10(most)) + 1))]

    def across(rate: float) -> int:
        return round(_WIDTH * math.asinh(2 * rate) / math.asinh(2 * rates[-1]))

    def place(point: Point) -> tuple[int, int]:
        return across(point.false_alarms_per_hour), round(_HEIGHT * (1 - (point.miss_rate or 0)))

    (_, first), *rest = dict.fromkeys(map(place, trade_off.points))
    return Plot(
        f"M0 {first}" + "".join(f"H{x}V{y}" for x, y in rest),
        place(trade_off.operating_point),
        {rate: across(rate) for rate in rates},
        across(trade_off.least_measurable),
    )
