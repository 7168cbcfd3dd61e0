"""What a report says, whether it is of clips or of long videos."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from eded.host.evaluation import GroupScore
from eded.host.evaluation.precision import Curve
from eded.host.evaluation.tradeoff import TradeOff
from eded.host.runtime.streams import occurrences
from eded.host.video import Clip

MAX_MISTAKES = 12
MAX_GROUPS = 50

Pair = tuple[str | None, str | None]  # what was true and what was said; None is nothing


@dataclass(frozen=True)
class Mistake:
    clip: Clip
    where: str
    truth: str | None
    said: str | None
    note: str


@dataclass(frozen=True)
class ClassFigures:
    """Precision is None if the class was never said, and recall if it never occurred."""

    label: str
    count: int
    precision: float | None
    recall: float | None
    curves: dict[str, Curve]  # by the name that the page gives each kind

    @property
    def f1(self) -> float | None:
        if self.recall is None:
            return None
        return 2 / (1 / self.precision + 1 / self.recall) if self.precision else 0.0


@dataclass(frozen=True)
class Content:
    of_clips: bool
    headline: dict[str, str]
    classes: Sequence[str]
    confusion: Counter[Pair]
    curves: dict[str, dict[str, Curve]]  # by kind, then by class
    mistakes: Sequence[Mistake]  # all of them, the worst first
    examples: dict[str, Clip]  # a clip of each class
    groups: dict[str, GroupScore] = field(default_factory=dict)  # all of them, the worst first
    trade_off: TradeOff | None = None

    def figures(self) -> list[ClassFigures]:
        true, said = Counter[str | None](), Counter[str | None]()
        for (truth, answer), count in self.confusion.items():
            true[truth] += count
            said[answer] += count
        return [
            ClassFigures(
                label,
                true[label],
                self.confusion[label, label] / said[label] if said[label] else None,
                self.confusion[label, label] / true[label] if true[label] else None,
                {kind: each[label] for kind, each in self.curves.items() if label in each},
            )
            for label in self.classes
        ]


def varied(mistakes: Sequence[Mistake]) -> list[Mistake]:
    """The worst few. After two mistakes of one kind, every other kind goes before a third."""
    is_repeat = [count >= 2 for count in occurrences((m.truth, m.said) for m in mistakes)]
    kept = sorted(range(len(mistakes)), key=is_repeat.__getitem__)[:MAX_MISTAKES]
    return [mistakes[index] for index in sorted(kept)]
