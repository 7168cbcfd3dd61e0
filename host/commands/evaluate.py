"""`eded evaluate`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from eded.errors import EdedError
from eded.host import evaluation
from eded.host.commands import options
from eded.host.commands.printing import say, say_json, say_table
from eded.host.commands.training import estimator, paths_in, training_options
from eded.host.dataset import Dataset
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.dataset.segments import Recordings, files_in, read_data
from eded.host.evaluation.events import DetectionEvaluation, evaluate_detection
from eded.host.evaluation.precision import MIN_IOUS
from eded.host.evaluation.tradeoff import worded_rate
from eded.host.methods import estimator_class

_MAX_GROUPS = 20  # rows of text; a set may have a group for every clip


@click.command()
@click.argument("data", type=options.PATH)
@options.groups
@options.folds
@click.option(
    "--test", type=options.PATH, metavar="DATA2", help="Score on these clips or this CSV instead."
)
@click.option("--report", type=options.PATH, metavar="FILE.html", help="Write a page to read too.")
@training_options
@options.as_json
def evaluate(
    data: Path,
    groups: str | None,
    folds: int | None,
    test: Path | None,
    report: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Cross-validate on DATA.

    DATA is a folder with a folder of clips for each class, or a CSV of video, label, start and end.
    Clips are scored by their accuracy, and a CSV's videos by the events found in them.
    """
    if report:
        from eded.host.reports import page  # it imports OpenCV, Jinja and Pillow

        page.check_report(report)
    stills = estimator_class(settings["method"]).takes_stills
    training = read_data(data, stills=stills)
    method = estimator(classes=len(set(training.training_clips()[1])), **settings)
    scored = read_data(test, stills=stills) if test else None
    if report:
        inputs = [*files_in(training), *(files_in(scored) if scored else ())]
        check_outputs([(report, Kind.PAGE)], [*inputs, *paths_in(settings)])
    how = {"by_group": bool(groups), "folds": folds, "seed": settings["seed"], "progress": True}
    result: evaluation.Evaluation | DetectionEvaluation
    if isinstance(training, Dataset) and not isinstance(scored, Recordings):
        result = evaluation.evaluate(
            method, training, test=scored, with_confidences=bool(report), **how
        )
        _say_accuracy(result, as_json)
    elif isinstance(scored, Dataset):
        raise EdedError(f"{test}: a model from a CSV is scored on long videos; give a CSV here too")
    else:
        result = evaluate_detection(method, training, test=scored, jobs=settings["jobs"], **how)
        _say_precision(result, as_json)
    if report:
        given = {"test": test, "groups": groups, "folds": folds, **settings}
        given |= {"jobs": None, "backend": None}  # neither changes a result
        listed = {
            name.replace("_", " "): _shown(value)
            for name, value in given.items()
            if value is not None
        }
        page.write_report(report, result, f"Evaluation of {_shown(data)}", listed)


def _shown(value: object) -> object:
    """A page gets passed on, so it names a file but not the folders above."""
    if isinstance(value, tuple):
        return ", ".join(value)
    return value.resolve().name if isinstance(value, Path) else value


def _say_precision(result: DetectionEvaluation, as_json: bool) -> None:
    each = {
        iou: {label: curve.average_precision for label, curve in curves.items()}
        for iou, curves in result.curves.items()
    }
    means = {iou: result.mean_average_precision(iou) for iou in MIN_IOUS}
    classes, videos = list(each[MIN_IOUS[0]]), len(result.found)
    trade_off = result.trade_off
    if as_json:
        say_json(
            classes=classes,
            average_precision=each,
            mean_average_precision=means,
            false_alarms_per_minute=result.false_alarms_a_minute,
            false_alarms_per_hour=trade_off.operating_point.false_alarms_per_hour,
            false_alarms_per_hour_interval=trade_off.interval,
            least_measurable_per_hour=trade_off.least_measurable,
            miss_rate=trade_off.operating_point.miss_rate,
            trade_off=list(map(asdict, trade_off.points)),
            segments=len(result.truth.segments),
            events=sum(map(len, result.found.values())),
            videos=videos,
            seconds=result.seconds,
            folds=result.folds,
        )
        return
    if classes:
        rows = [[label, *(f"{each[iou][label]:.3f}" for iou in MIN_IOUS)] for label in classes]
        heading = ["average precision", *(f"{iou:.0%} overlap" for iou in MIN_IOUS)]
        say_table([heading, *rows, ["mean", *(f"{mean:.3f}" for mean in means.values())]])
        say("")
    say_table(trade_off.rows())
    say("")
    say(
        f"{result.false_alarms_a_minute:.2f} false alarms a minute in {result.seconds / 60:.1f} "
        f"minutes of {videos} video{'s' * (videos > 1)}, "
        f"in {result.folds} fold{'s' * (result.folds > 1)}; "
        f"{evaluation.CONFIDENCE:.0%} interval {' to '.join(map(worded_rate, trade_off.interval))} "
        "an hour"
    )
    if trade_off.caution:
        say(trade_off.caution)


def _say_accuracy(result: evaluation.Evaluation, as_json: bool) -> None:
    for clip in result.motionless:
        say(f"{clip}: no motion; counted as wrong", error=True)
    for clip in result.unknown:
        say(f"{clip}: no known action; counted as wrong", error=True)
    groups, (low, high) = result.group_scores, result.confidence_interval
    if as_json:
        say_json(
            accuracy=result.accuracy,
            classes=result.classes,
            confusion=result.confusion.tolist(),
            clips=len(result.clips),
            folds=result.folds,
            no_motion=[str(clip) for clip in result.motionless],
            no_known_action=[str(clip) for clip in result.unknown],
            confidence_interval=[low, high],
            groups={
                group: {"accuracy": score.accuracy, "right": score.right, "clips": score.clips}
                for group, score in groups.items()
            },
        )
        return
    rows = [
        [f"{number:2} {label}", *(count or "." for count in counts)]
        for number, (label, counts) in enumerate(
            zip(result.classes, result.confusion, strict=True), 1
        )
    ]
    say_table([["true \\ predicted", *range(1, len(rows) + 1)], *rows])
    if groups:
        _say_groups(groups)
    say(
        f"Accuracy {result.accuracy:.1%}: {result.confusion.trace()} of {len(result.clips)} clips, "
        f"in {result.folds} fold{'s' * (result.folds > 1)}; "
        f"{evaluation.CONFIDENCE:.0%} interval {low:.1%} to {high:.1%}, {result.interval_scope}"
    )


def _say_groups(groups: dict[str, evaluation.GroupScore]) -> None:
    rows = [[group, *score, f"{score.accuracy:.1%}"] for group, score in groups.items()]
    say("")
    say_table([["group", "right", "clips", "accuracy"], *rows[:_MAX_GROUPS]])
    if len(rows) > _MAX_GROUPS:
        say(f"The {_MAX_GROUPS} least accurate of {len(rows)} groups; --json lists them all")
    say("")
