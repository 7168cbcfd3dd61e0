"""Classification by sparse codes over class dictionaries, as a scikit-learn classifier."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Literal, Self

import numpy as np

from eded.errors import EdedError
from eded.golden.config import MAX_PROTOTYPES
from eded.host.dataset.labels import Label, encode_labels, is_none
from eded.host.features.cache import Recipe
from eded.host.features.energies.extractor import Energies
from eded.host.features.prepared import DescribedClip
from eded.host.features.trajectories.extractor import Trajectories
from eded.host.learning.mirroring import contradicting
from eded.host.methods.base import Clips, as_list, clips_to_learn
from eded.host.methods.hosted import HostedClassifier, Lesson
from eded.host.methods.sparse.bank import MAX_TEMPLATES, Bank
from eded.host.methods.sparse.dictionary import MAX_ATOMS, Dictionary
from eded.host.methods.sparse.joint import Rule
from eded.host.methods.sparse.model import Front, SparseModel, check_coding
from eded.host.methods.sparse.prototypes import Prototypes
from eded.host.methods.sparse.teaching import Teaching
from eded.host.methods.sparse.trajectories import MAX_WORDS, EncodedTrajectories
from eded.host.runtime.blas import one_blas_thread

_RECIPES: dict[str, list[Recipe]] = {
    "bank": [Energies()],
    "eded": [],
    "trajectories": [Trajectories()],
}
_FIXED = ("features", "templates", "prototypes", "words")  # by the first training


class SparseRecognizer(HostedClassifier[SparseModel]):
    """Learns a dictionary for each action, and labels a clip by the atoms that rebuild it.

    features: "bank" for Action Bank, "eded" for the default method's matches, or "trajectories".
    templates, prototypes, words: the size of each of those in turn.
    atoms: the most in a class's dictionary. It never has more than the class has clips.
    sparsity: the weight of a code's sum beside half its squared error.
    rule: the class with the least "error" wins, or that with the largest "share" of the code.
    rate, mirror, seed, jobs, verbose: as for `Recognizer`.

    Fitting sets `model_`, `classes_`, `dictionaries_` and `handed_`.
    """

    method = "sparse"
    learned_type = SparseModel

    def __init__(
        self,
        *,
        features: Literal["bank", "eded", "trajectories"] = "bank",
        templates: int = 256,
        prototypes: int = 1024,
        words: int = 32,
        atoms: int = 16,
        sparsity: float = 0.015,
        rule: Rule = "error",
        rate: Fraction | float | None = None,
        mirror: bool | Literal["auto"] = "auto",
        seed: int = 0,
        jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.templates = templates
        self.prototypes = prototypes
        self.words = words
        self.atoms = atoms
        self.sparsity = sparsity
        self.rule = rule
        self.rate = rate
        self.mirror = mirror
        self.seed = seed
        self.jobs = jobs
        self.verbose = verbose

    @property
    def dictionaries_(self) -> dict[Label, Dictionary]:
        return dict(zip(self.model_.classes, self.model_.learned.dictionaries, strict=True))

    @property
    def handed_(self) -> np.ndarray:
        return self.classes_[list(self.model_.learned.handed)]

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.features not in list(_RECIPES):
            raise ValueError(
                f"features must be one of {', '.join(_RECIPES)}, not {self.features!r}"
            )
        check_coding(self.sparsity, self.rule)
        self._whole("templates", 2, MAX_TEMPLATES)
        self._whole("prototypes", 2, MAX_PROTOTYPES)
        self._whole("words", 2, MAX_WORDS, 2)
        self._whole("atoms", 1, MAX_ATOMS)

    def idle_parameters(self) -> dict[str, str]:
        sizes = {"templates": "bank", "prototypes": "eded", "words": "trajectories"}
        return {name: f"--features {own}" for name, own in sizes.items() if own != self.features}

    def partial_fit(self, clips: Clips, labels: Iterable[Label], classes: Any = None) -> Self:
        """Learn from more clips, of known classes or new ones. No other dictionary changes.

        The first call is `fit`. Any class may come later, so scikit-learn's `classes` is unused.
        """
        if not hasattr(self, "model_"):
            return self.fit(clips, labels)
        model, parameters = self.model_, self._stored_parameters()
        for name in _FIXED:
            if parameters[name] != model.parameters.get(name, parameters[name]):
                raise ValueError(f"{name} cannot change after the first training; call fit")
        lesson = self._further_lesson(as_list(clips), list(labels))
        front, whitening = model.learned.front, model.learned.whitening
        pasts = list(map(self.dictionaries_.get, lesson.classes))
        with one_blas_thread():
            vectors = self._vectors(front, lesson)
            handed = self._further_handed(lesson, whitening.apply(vectors))
            learned = self._teaching().further(
                front, whitening, pasts, vectors, lesson.targets, handed
            )
        self.model_ = replace(model, classes=lesson.classes, parameters=parameters, learned=learned)
        return self

    def _further_lesson(self, clips: list, labels: list[Label]) -> Lesson:
        """Unlike a first lesson, it need have no clips of the classes that are known."""
        if not clips or len(clips) != len(labels):
            raise EdedError(f"got {len(clips)} clips and {len(labels)} labels; give one for each")
        known = self.model_.classes
        classes, targets = encode_labels([*labels, *known], len(labels) + len(known))
        targets = targets[: len(labels)]
        described, rate = self._describe(clips, self.model_.rate)
        moving = np.array([self._moves(clip, rate) for clip in described])
        none = np.array(list(map(is_none, classes)))
        if none[targets].all():
            used = np.flatnonzero(moving | ~moving.any())
        else:
            given, among_given = np.unique(targets, return_inverse=True)
            _, used = clips_to_learn(
                described, moving, tuple(classes[t] for t in given), among_given
            )
        return Lesson([described[index] for index in used], targets[used], classes, none, rate)

    def _further_handed(self, lesson: Lesson, vectors: np.ndarray) -> np.ndarray:
        """The earlier clips are gone, so the verdict on them holds and atoms stand in for them."""
        if (mirror := self._mirror()) is not None:
            return np.full(len(lesson.classes), not mirror)
        learned = self.model_.learned
        known = [lesson.classes.index(label) for label in self.model_.classes]
        handed = np.full(len(lesson.classes), all(learned.handed))
        handed[known] = learned.handed
        atoms = [each.atoms for each in learned.dictionaries]
        every = np.concatenate([*atoms, vectors])
        targets = np.concatenate([np.repeat(known, list(map(len, atoms))), lesson.targets])
        # These vectors also describe looks, which blur a mirror image, so ask for no margin.
        handed[contradicting(every, learned.front.mirror(every), targets, nearer=1)] = True
        return handed

    def _recipes(self, clip: DescribedClip) -> Sequence[Recipe]:
        return _RECIPES[self.features]

    def _learn(self, lesson: Lesson) -> SparseModel:
        front, teaching, targets = self._front(lesson), self._teaching(), lesson.targets
        vectors, handed = self._vectors(front, lesson), self._handed(lesson)

        def score(kept: np.ndarray, held: np.ndarray) -> np.ndarray:
            fold = teaching.first(front, vectors[kept], targets[kept], handed)
            return fold.probabilities(vectors[held])

        lesson.hold_out(score)
        return teaching.first(front, vectors, targets, handed)

    def _front(self, lesson: Lesson) -> Front:
        if self.features == "trajectories":
            return EncodedTrajectories.learn(lesson, self.words, self.seed, self._each)
        random = np.random.default_rng(self.seed)
        if self.features == "eded":
            return Prototypes.draw(lesson, self.prototypes, random)
        return Bank.draw(lesson, self.templates, random)

    def _vectors(self, front: Front, lesson: Lesson) -> np.ndarray:
        found = self._each(lambda clip: front.vector(clip, lesson.rate), lesson.clips, "Matching")
        return np.array([np.zeros(front.size, "f4") if each is None else each for each in found])

    def _teaching(self) -> Teaching:
        return Teaching(self.atoms, float(self.sparsity), self.rule, self.seed)

    def _probabilities(self, clip: DescribedClip) -> np.ndarray | None:
        learned = self.model_.learned
        vector = learned.front.vector(clip, self.model_.rate)
        return None if vector is None else learned.probabilities(vector[None])[0]
