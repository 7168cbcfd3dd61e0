"""Finding clips in folders."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from eded.errors import EdedError
from eded.host.runtime.files import blaming
from eded.host.video.images import is_image, is_numbered_image
from eded.host.video.structure import HEAD, IMAGES, identify, is_animation

# What file managers, archivers and network drives leave behind, besides hidden names.
_LITTER = {
    *("__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information"),
    *("lost+found", "thumbs.db", "ehthumbs.db", "desktop.ini", "folder.jpg", "icon\r"),
}
_VIDEO_SUFFIXES = {
    *(".3g2", ".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".h264", ".m2ts", ".m4v", ".mkv"),
    *(".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"),
    *(".apng", ".mjpeg", ".mjpg"),
}
# Text is recognised by its content, so only binary documents and sidecars are listed.
_DOCUMENT_SUFFIXES = {
    *(".7z", ".db", ".doc", ".docx", ".eded", ".gz", ".h5", ".lnk", ".mat", ".npy", ".npz"),
    *(".ods", ".odt", ".pdf", ".pkl", ".pptx", ".rar", ".tar", ".thm", ".xls", ".xlsx", ".zip"),
}
_LAYOUT = "expected a folder for each class, such as wave/anna_1.mp4"


@dataclass(frozen=True)
class Dataset:
    """Clips in sorted order, each with its class and its group (the actor or scene)."""

    clips: list[Path]
    labels: list[str]
    groups: list[str]

    def training_clips(self) -> tuple[list[Path], list[str]]:
        return self.clips, self.labels

    @property
    def root(self) -> Path:
        return self.clips[0].parent.parent


def scan(folder: str | os.PathLike[str], *, stills: bool = False) -> Dataset:
    """List the clips in a folder of class folders, without decoding any.

    With `stills`, each image that lies directly in a class folder counts as a clip.
    """
    root = Path(folder)
    entries = _entries(root)
    classes = [entry for entry in entries if entry.is_dir()]
    if not classes:
        raise EdedError(f"{root}: holds no class folders; {_LAYOUT}")
    for entry in entries:
        if not entry.is_dir() and _is_video(entry, if_unsure=False):
            raise EdedError(f"{entry}: this video has no class; move it into a class folder")
    clips = [clip for class_folder in classes for clip in _class_clips(class_folder, stills)]
    return Dataset(
        clips,
        labels=[_composed(clip.parent.name) for clip in clips],
        groups=[group_of(clip) for clip in clips],
    )


def group_of(clip: Path) -> str:
    """The actor or scene: the name up to its first underscore."""
    return _composed(clip.name if clip.is_dir() else clip.stem).split("_")[0]


def expand(paths: Iterable[str | os.PathLike[str]], *, stills: bool = False) -> list[Path]:
    """A file or a folder of numbered images is a clip. Other folders give the clips below them.

    A missing file is passed on, so that it is reported along with other unreadable clips. With
    `stills`, every image is a clip of its own, numbered or not.
    """
    clips = []
    for path in map(Path, paths):
        found = list(_clips_below(path, frozenset(), stills)) if path.is_dir() else [path]
        if not found:
            raise EdedError(f"{path}: holds no clips; give videos or folders of numbered images")
        clips += found
    return clips


def _class_clips(folder: Path, stills: bool) -> list[Path]:
    clips = []
    for entry in _entries(folder):
        if entry.is_dir():
            if list(_clips_below(entry, frozenset(), stills=False)) != [entry]:
                raise EdedError(
                    f"{entry}: a folder inside a class must hold one clip's numbered images; "
                    "put videos directly in the class folder"
                )
            clips.append(entry)
        elif is_image(entry) and stills:
            clips.append(entry)
        elif is_image(entry):
            raise EdedError(
                f"{folder}: holds loose images such as {entry.name}; "
                "put each clip's numbered images in a sub-folder of their own, "
                "or learn from stills with --method forest or interaction"
            )
        elif _is_video(entry, if_unsure=True):
            clips.append(entry)
    if not clips:
        raise EdedError(f"{folder}: the class folder holds no clips; add some or remove it")
    return clips


def _clips_below(folder: Path, above: frozenset[Path], stills: bool) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back up the tree
        return
    entries = _entries(folder)
    clips: list[Path] = []
    numbered = not stills and any(map(is_numbered_image, entries))
    for entry in entries:
        if entry.is_dir():
            clips += _clips_below(entry, above | {real}, stills)
        elif stills if is_image(entry) else _is_video(entry, if_unsure=not numbered):
            clips.append(entry)
    # Numbered images that lie beside other clips are thumbnails.
    yield from [folder] if numbered and not clips else clips


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, less the litter, in the same order on every system."""
    with blaming(folder, "cannot read", "check its permissions", missing="no such folder"):
        try:
            shown = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
        except NotADirectoryError as error:
            raise EdedError(f"{folder}: not a folder; {_LAYOUT}") from error
    entries = (entry for entry in shown if entry.name.lower() not in _LITTER)
    return sorted(entries, key=lambda entry: (_composed(entry.name), entry.name))


def _is_video(path: Path, *, if_unsure: bool) -> bool:
    """Judge by name, then content. An unknown file taken for a clip is named if it is not one."""
    suffix = path.suffix.lower()
    if suffix in _VIDEO_SUFFIXES:
        return True
    try:
        if not path.is_file():
            return if_unsure
        with path.open("rb") as file:
            head = file.read(HEAD)
    except OSError:
        return if_unsure
    if kind := identify(head):
        if kind not in IMAGES or is_animation(path):
            return True
        return if_unsure and suffix not in _DOCUMENT_SUFFIXES  # Motion JPEG starts like a still
    is_text = b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return if_unsure and not is_text and suffix not in _DOCUMENT_SUFFIXES


def _composed(name: str) -> str:
    # macOS stores "é" as two code points, and most other systems as one.
    return unicodedata.normalize("NFC", name)
