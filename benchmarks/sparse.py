"""Sparse coding: accuracy by rule and dictionary size beside a linear SVM, and coding speed."""

import argparse
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import sparse_encode
from sklearn.exceptions import ConvergenceWarning

from benchmarks.data import FOLDS, SETS, data_folder
from eded import EdedWarning, SparseRecognizer
from eded.host.dataset import scan
from eded.host.evaluation import evaluate, group_splits
from eded.host.learning.svm import LinearSvm
from eded.host.learning.training import TrainingSet
from eded.host.methods.sparse.coding import sparse_codes
from eded.host.methods.sparse.model import Descriptor, SparseModel, anchored
from eded.host.runtime.blas import one_blas_thread

RULES = ("error", "share")
SAME_OBJECTIVE = 1e-4  # the most by which scikit-learn's may exceed ours, as a share


class Keeping(SparseRecognizer):
    """Keeps the training vectors, so that each dictionary size need not match every clip again."""

    def _describe(self, training: TrainingSet) -> tuple[Descriptor, np.ndarray, np.ndarray]:
        described = super()._describe(training)
        self.vectors, self.training = described[1], training
        return described


class InTwoParts(SparseRecognizer):
    """Learns every other class, and only then the rest."""

    def fit(self, clips: list, labels: list[str]) -> "InTwoParts":
        early = np.isin(labels, sorted(set(labels))[::2])
        for learn, chosen in ((super().fit, early), (self.partial_fit, ~early)):
            learn(list(compress(clips, chosen)), list(compress(labels, chosen)))
        return self


@dataclass(frozen=True)
class Fold:
    fitted: Keeping
    vectors: np.ndarray  # of the held-out clips; those that would get no label are left out
    targets: np.ndarray

    def model(self, atoms: int) -> SparseModel:
        fitted, whole = self.fitted, self.fitted.model_
        if atoms == fitted.atoms:
            return whole
        other = clone(fitted).set_params(atoms=atoms)
        return other._code(fitted.training, whole.front, fitted.vectors, np.array(whole.handed))

    def right(self, scores: np.ndarray) -> int:
        return int((scores.argmax(axis=1) == self.targets).sum())

    def svm_margins(self) -> np.ndarray:
        """From the same whitened vectors, mirrored for the same classes."""
        model, targets = self.fitted.model_, self.fitted.training.targets
        plain, copied = model.whitening.apply(self.fitted.vectors), ~np.array(model.handed)[targets]
        vectors = np.concatenate([plain, model.front.mirror(plain)[copied]])
        svm = LinearSvm.fit(vectors, np.concatenate([targets, targets[copied]]))
        return svm.margins(model.whitening.apply(self.vectors))


def folds(folder: Path, features: str, seeds: list[int]) -> Iterator[Fold]:
    data = scan(folder)
    labels, clips = np.array(data.labels), Keeping(features=features).prepare(data.clips)
    splits = group_splits(
        folder, data.labels, data.groups, folder, data.groups, FOLDS.get(folder.name)
    )
    for seed in seeds:
        for training, held_out in splits:
            fitted = Keeping(features=features, seed=seed)
            fitted.fit([clips[index] for index in training], labels[training])
            front, rate = fitted.model_.front, fitted.frame_rate
            moving = [index for index in held_out if clips[index].moving_view(rate)]
            found = {index: front.vector(clips[index], rate) for index in moving}
            kept = [index for index in moving if found[index] is not None]
            targets = np.searchsorted(fitted.classes_, labels[kept])
            yield Fold(fitted, np.array([found[index] for index in kept]), targets)


def accuracy(folder: Path, features: str, seeds: list[int], sizes: list[int]) -> None:
    right: dict[int, Counter] = {seed: Counter() for seed in seeds}
    for fold in folds(folder, features, seeds):
        own = right[fold.fitted.seed]
        own["svm"] += fold.right(fold.svm_margins())
        for atoms in sizes:
            model = fold.model(atoms)
            for rule in RULES:
                own[rule, atoms] += fold.right(
                    replace(model, rule=rule).probabilities(fold.vectors)
                )
    clips = len(scan(folder).clips)
    percent = {key: [100 * own[key] / clips for own in right.values()] for key in own}
    print(f"{folder.name}, features {features}")
    for key, values in percent.items():
        name = "linear SVM" if key == "svm" else "{}, {} atoms".format(*key)
        print(f"  {name:16} {np.mean(values):5.1f}  ({', '.join(f'{v:.1f}' for v in values)})")


def extension(folder: Path) -> None:
    result = evaluate(InTwoParts(), scan(folder), by_group=True, folds=FOLDS.get(folder.name))
    print(f"{folder.name}: {result.accuracy:.1%} with half the classes added by partial_fit")


def seconds(work: Callable[[], object]) -> float:
    """The least CPU time of at least two runs."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.3:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed(folder: Path) -> None:
    """The first fold's held-out clips. Both sides are given the Gram matrix and the overlaps."""
    fold = next(folds(folder, "bank", [0]))
    model = fold.fitted.model_
    atoms, vectors = model.joint.atoms.astype(float), model.whitening.apply(fold.vectors)
    vectors, sparsity = anchored(vectors[:20]).astype(float), model.sparsity
    gram, overlaps = atoms @ atoms.T, vectors @ atoms.T

    def objective(codes: np.ndarray) -> float:
        return np.square(vectors - codes @ atoms).sum() / 2 + sparsity * abs(codes).sum()

    ours = partial(sparse_codes, gram, overlaps, sparsity)
    least, taken = objective(ours()), seconds(ours)
    print(f"{folder.name}: {len(vectors)} vectors, {len(atoms)} atoms of {atoms.shape[1]} numbers")
    used = np.count_nonzero(ours()) / len(vectors)
    print(f"  eded       {1e3 * taken:8.1f} ms  objective {least:.6f}  {used:.0f} atoms a code")
    for algorithm in ("lasso_cd", "lasso_lars"):
        # It gets the fewest rounds that reach the objective, and no checks of its input.
        for rounds in np.geomspace(4, 4096, 21).astype(int).tolist():
            given = {"gram": gram, "cov": overlaps.T, "check_input": False, "max_iter": rounds}
            theirs = partial(sparse_encode, vectors, atoms, algorithm=algorithm, alpha=sparsity)
            if (reached := objective(theirs(**given))) <= least * (1 + SAME_OBJECTIVE):
                break
        their = seconds(partial(theirs, **given))
        print(
            f"  {algorithm:10} {1e3 * their:8.1f} ms  objective {reached:.6f}  "
            f"{their / taken:.1f}x as long, in at most {rounds} rounds"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--features", choices=("bank", "eded", "trajectories"), default="bank")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--atoms", type=int, nargs="+", default=[SparseRecognizer().atoms])
    parser.add_argument("--speed", action="store_true", help="time the coding instead")
    parser.add_argument("--extend", action="store_true", help="add classes later instead")
    root, given = data_folder(parser), parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.simplefilter("ignore", EdedWarning)  # each fold would name the motionless clips
    with one_blas_thread():
        for name in given.sets:
            if given.speed:
                speed(root / name)
            elif given.extend:
                extension(root / name)
            else:
                accuracy(root / name, given.features, given.seeds, given.atoms)


if __name__ == "__main__":
    main()
