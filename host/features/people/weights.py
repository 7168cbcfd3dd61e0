"""The pretrained networks' weights, as Facebook AI released them (Apache 2.0)."""

import hashlib
import os
import threading
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from eded.errors import EdedError
from eded.extras import missing_extra
from eded.host.runtime.files import blaming

FILE = "model.safetensors"

_PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors")

_fetching = threading.Lock()


@dataclass(frozen=True)
class Release:
    role: str
    repository: str
    revision: str
    sha256: str
    variable: str  # names a folder that holds the file, for use without a network

    def check(self) -> Path:
        """Fetch and verify the weights now, so that a fault is told once and not for every clip."""
        with _fetching:
            return _verified(self, os.environ.get(self.variable))


DETECTOR = Release(
    "person detector",
    "facebook/detr-resnet-50",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    "EDED_DETECTOR",
)
ENCODER = Release(
    "image encoder",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    "EDED_ENCODER",
)


@cache
def _verified(release: Release, folder: str | None) -> Path:
    if missing := [name for name in _PACKAGES if find_spec(name) is None]:
        raise missing_extra(missing[0], "interaction")
    path = Path(folder).absolute() / FILE if folder else _fetched(release)
    advice = f"check {release.variable}, or unset it to fetch the {release.role}"
    with blaming(path, f"cannot read the {release.role}", advice), path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != release.sha256:
        raise EdedError(
            f"{path.resolve()}: is not the release of {release.repository} that eded pins "
            "(its SHA-256 differs); delete it and fetch it again"
        )
    return path


def _fetched(release: Release) -> Path:
    import huggingface_hub as hub

    repository, revision = release.repository, release.revision
    if isinstance(kept := hub.try_to_load_from_cache(repository, FILE, revision=revision), str):
        return Path(kept)
    try:
        # This fails at once when offline, where the download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, FILE, revision=revision))
        return Path(hub.hf_hub_download(repository, FILE, revision=revision))
    except Exception as error:  # the hub's client passes on the faults of several libraries
        cause = getattr(error, "strerror", None) or "offline, or the hub refused"
        raise EdedError(
            f"{repository}: cannot fetch the {release.role} ({cause}); connect once, "
            f"or put its {FILE} in a folder and set {release.variable} to that"
        ) from error
