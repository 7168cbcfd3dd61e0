"""Classification by sparse codes over class dictionaries, as a scikit-learn classifier."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from eded.errors import EdedError
from eded.host.dataset.labels import Label
from eded.host.features import Extractor
from eded.host.features.energies.extractor import Energies
from eded.host.features.prepared import PreparedClip
from eded.host.features.trajectories.extractor import Trajectories
from eded.host.learning.mirroring import contradicting
from eded.host.learning.training import TrainingSet
from eded.host.methods.base import ClipClassifier, Clips
from eded.host.methods.sparse import Options
from eded.host.methods.sparse.bank import Bank
from eded.host.methods.sparse.descriptors import EncodedTrajectories, Prototypes
from eded.host.methods.sparse.dictionary import Dictionary, learn_dictionary
from eded.host.methods.sparse.model import MAX_JOINT_ATOMS, Descriptor, SparseModel, check_sparsity
from eded.host.methods.sparse.whitening import Whitening
from eded.host.runtime.blas import one_blas_thread

_EXTRACTORS: dict[str, list[Extractor]] = {"bank": [Energies()], "trajectories": [Trajectories()]}
_FIXED = ("features", "templates", "prototypes", "words")  # by the first training


class SparseRecognizer(Options, ClipClassifier[SparseModel]):
    """Learns a dictionary for each action, and labels a clip by the atoms that rebuild it.

    Attributes
    ----------
    dictionaries_
        Each class's atoms, by its label.
    """

    model_type = SparseModel

    @property
    def dictionaries_(self) -> dict[Label, Dictionary]:
        return dict(zip(self.model_.classes, self.model_.dictionaries, strict=True))

    def check_parameters(self) -> None:
        super().check_parameters()
        check_sparsity(self.sparsity)

    def partial_fit(self, clips: Clips, labels: Iterable[Label], classes: Any = None) -> Self:
        """Learn from more clips, of known classes or new ones. No other dictionary changes.

        The first call is `fit`. Any class may come later, so scikit-learn's `classes` is unused.
        """
        if not hasattr(self, "model_"):
            return self.fit(clips, labels)
        model = self.model_
        for name in _FIXED:
            if getattr(self, name) != model.options.get(name, getattr(self, name)):
                raise ValueError(f"{name} cannot change after the first training; call fit")
        training = self._screened(self._training_set(clips, labels, known=model))
        with one_blas_thread():
            vectors = self._vectors(model.front, training)
            handed = self._further_handed(training, model.whitening.apply(vectors))
            return self._adopt(self._code(training, model.front, vectors, handed, known=model))

    def fit_out_of_fold(self, training: TrainingSet, folds: list[np.ndarray]) -> list[np.ndarray]:
        """Clips are described once, and only the dictionaries are learned again."""
        front, vectors, handed = described = self._describe(training)
        self._adopt(self._code(training, *described))
        models = (self._code(training[~held], front, vectors[~held], handed) for held in folds)
        return [m.probabilities(vectors[held]) for m, held in zip(models, folds, strict=True)]

    def _extractors(self) -> Sequence[Extractor]:
        return _EXTRACTORS.get(self.features, [])

    def _learn(self, training: TrainingSet) -> SparseModel:
        return self._code(training, *self._describe(training))

    def _scores(self, clip: PreparedClip) -> np.ndarray | None:
        vector = self.model_.front.vector(clip, self.model_.rate)
        return None if vector is None else self.model_.probabilities(vector[None])[0]

    def _describe(self, training: TrainingSet) -> tuple[Descriptor, np.ndarray, np.ndarray]:
        """What makes a clip's vector, each clip's vector, and which classes are handed."""
        front: Descriptor
        if self.features == "trajectories":
            front = EncodedTrajectories.learn(training, self.words, self.seed, self.workers)
        elif self.features == "eded":
            front = Prototypes.draw(training, self.prototypes, np.random.default_rng(self.seed))
        else:
            front = Bank.draw(training, self.templates, self.seed, self.workers)
        vectors, handed = self._vectors(front, training), training.handed(self.mirror)
        if isinstance(front, Bank):
            front, vectors = front.weighed(vectors, training.targets, handed)
        return front, vectors, handed

    def _vectors(self, front: Descriptor, training: TrainingSet) -> np.ndarray:
        describe = partial(front.vector, rate=training.rate)
        found = self.workers.map(describe, training.clips, "Matching")
        return np.array([np.zeros(front.size, "f4") if each is None else each for each in found])

    def _code(
        self,
        training: TrainingSet,
        front: Descriptor,
        vectors: np.ndarray,
        handed: np.ndarray,
        known: SparseModel | None = None,
    ) -> SparseModel:
        """Learn each class's dictionary, going on from that of the `known` model if it has one."""
        targets, sparsity, dictionaries = training.targets, float(self.sparsity), []
        whitening = known.whitening if known else Whitening.fit(vectors, targets, front.mirror)
        for target, label in enumerate(training.classes):
            past = self.dictionaries_.get(label) if known else None
            whitened = whitening.apply(vectors[targets == target])
            if past is None or len(whitened):
                past = learn_dictionary(whitened, self.atoms, sparsity, self.seed, past)
            dictionaries.append(past)
        if (count := sum(len(each.atoms) for each in dictionaries)) > MAX_JOINT_ATOMS:
            raise EdedError(f"atoms: {count} in all exceed {MAX_JOINT_ATOMS}; give fewer a class")
        envelope = training.envelope
        if known:
            envelope["window"] = known.window
        flags = tuple(handed.tolist())
        return SparseModel(
            front, whitening, tuple(dictionaries), flags, sparsity, self.rule, **envelope
        )

    def _further_handed(self, training: TrainingSet, vectors: np.ndarray) -> np.ndarray:
        """The earlier clips are gone, so the verdict on them holds and atoms stand in for them."""
        if self.mirror != "auto":
            return training.handed(self.mirror)
        model = self.model_
        known = [training.classes.index(label) for label in model.classes]
        handed = np.full(len(training.classes), all(model.handed))
        handed[known] = model.handed
        atoms = [each.atoms for each in model.dictionaries]
        every = np.concatenate([*atoms, vectors])
        targets = np.concatenate([np.repeat(known, list(map(len, atoms))), training.targets])
        # These vectors also describe looks, which blur a mirror image, so ask for no margin.
        handed[contradicting(every, model.front.mirror(every), targets, nearer=1)] = True
        return handed
