"""The detector's weights: DETR with a ResNet-50, as Facebook AI released it (Apache 2.0)."""

import hashlib
import os
import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from eded.errors import EdedError
from eded.extras import missing_extra
from eded.host.runtime.files import blaming

REPOSITORY, FILE = "facebook/detr-resnet-50", "model.safetensors"
REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
SHA256 = "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"
FOLDER_VARIABLE = "EDED_DETECTOR"

_PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors")

_fetching = threading.Lock()


def check_detector() -> Path:
    """Fetch and verify the weights now, so that a fault is told once and not for every clip."""
    with _fetching:
        return _verified(os.environ.get(FOLDER_VARIABLE))


@cache
def _verified(folder: str | None) -> Path:
    if missing := [name for name in _PACKAGES if find_spec(name) is None]:
        raise missing_extra(missing[0], "interaction")
    path = Path(folder).absolute() / FILE if folder else _fetched()
    advice = f"check {FOLDER_VARIABLE}, or unset it to fetch the detector"
    with blaming(path, "cannot read the person detector", advice), path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != SHA256:
        raise EdedError(
            f"{path.resolve()}: is not the release of {REPOSITORY} that eded pins "
            "(its SHA-256 differs); delete it and fetch it again"
        )
    return path


def _fetched() -> Path:
    import huggingface_hub as hub

    if isinstance(kept := hub.try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION), str):
        return Path(kept)
    try:
        # This fails at once when offline, where the download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, FILE, revision=REVISION))
        return Path(hub.hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # the hub's client passes on the faults of several libraries
        cause = getattr(error, "strerror", None) or "offline, or the hub refused"
        raise EdedError(
            f"{REPOSITORY}: cannot fetch the person detector ({cause}); connect once, "
            f"or put its {FILE} in a folder and set {FOLDER_VARIABLE} to that"
        ) from error
