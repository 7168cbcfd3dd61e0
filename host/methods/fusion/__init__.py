"""Late fusion of other methods. docs/fusion.md describes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eded.host.methods.options import MirroringOptions, option


@dataclass(kw_only=True, eq=False, repr=False)
class Options(MirroringOptions):
    """Each of `methods` is a name or an estimator. The other options are passed on to it."""

    methods: Sequence[Any] = option(("trajectories", "sparse"), "The methods to join.")
