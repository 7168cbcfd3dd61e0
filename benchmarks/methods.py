"""Every method's accuracy with its defaults, and what an evaluation costs with an empty cache."""

import argparse
import time
import warnings
from contextlib import nullcontext

import numpy as np

from benchmarks.data import FOLDS, SETS, data_folder
from eded.errors import EdedWarning
from eded.host.dataset import scan
from eded.host.evaluation import evaluate
from eded.host.methods import METHODS, create
from eded.host.runtime.cache import scratch_cache


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--methods", nargs="+", default=METHODS, help="A+B is the fusion of A and B"
    )
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--cold", action="store_true", help="start each with an empty cache")
    root, options = data_folder(parser), parser.parse_args()
    warnings.simplefilter("ignore", EdedWarning)
    for name in options.sets:
        data = scan(root / name)
        for method in options.methods:
            members = method.split("+")
            made = create("fusion", methods=members) if members[1:] else create(method)
            start, found = time.process_time(), []
            with scratch_cache() if options.cold else nullcontext():
                for seed in range(options.seeds):
                    made.set_params(seed=seed)
                    result = evaluate(made, data, by_group=True, folds=FOLDS.get(name))
                    found.append(result.accuracy)
            each = ", ".join(f"{100 * accuracy:.1f}" for accuracy in found)
            took = time.process_time() - start
            print(
                f"{name:15} {method:32} {np.mean(found):6.1%} ({each}) {took:5.0f} CPU-s",
                flush=True,
            )


if __name__ == "__main__":
    main()
