import numpy as np
import pytest

from eded import Recognizer
from eded.errors import EdedError
from eded.host.dataset import Dataset, expand, scan
from tests.host.video.media import encode, image_folder


def make(root, *names, content=b""):
    paths = [root / name for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return paths


def test_clips_are_sorted_with_their_labels_and_groups(tmp_path):
    last, first, second = make(tmp_path, "wave/zoe.AVI", "run/al_x_1.mp4", "run/bo_2.webm")
    images = image_folder(tmp_path / "wave/j.r_1")
    assert scan(tmp_path) == Dataset(
        [first, second, images, last], ["run", "run", "wave", "wave"], ["al", "bo", "j.r", "zoe"]
    )


def test_decomposed_accents_are_composed(tmp_path):
    make(tmp_path, "cafe\u0301/rene\u0301_1.mp4")
    data = scan(tmp_path)
    assert (data.labels, data.groups) == (["caf\u00e9"], ["ren\u00e9"])


def test_stray_files_are_ignored(tmp_path):
    clips = make(tmp_path, "run/a.mp4")
    make(tmp_path, "run/.DS_Store", "run/._a.avi", "run/Thumbs.db", "run/a.npy", content=b"\0\1")
    make(tmp_path, "__MACOSX/run/a.mp4", ".git/a.mp4", "run/.cache/1.png", "masks", content=b"\0")
    make(tmp_path, "run/notes.txt", "run/a.srt", "run/README", "README.md", content=b"words")
    make(tmp_path, "run/desktop.ini", "run/more.txt", content="words".encode("utf-16"))
    assert scan(tmp_path).clips == clips


def test_a_video_is_kept_whatever_its_extension(tmp_path):
    video = encode(tmp_path / ".a.mp4", 2).read_bytes()
    clips = make(tmp_path, "run/a", "run/b.take1", "run/c.txt", "run/d.zip", content=video)
    clips.append(encode(tmp_path / "run/e.nut", 2))
    assert scan(tmp_path).clips == clips


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "data: no such folder"),
        (["data"], "data: not a folder"),
        (["data/a.mp4"], "data: holds no class folders"),
        (["data/run/a.mp4", "data/wave/.DS_Store"], "wave: the class folder holds no clips"),
        (["data/run/1.png", "data/run/2.png"], "run: holds loose images such as 1.png"),
        (["data/train/run/a.mp4"], "run: a folder inside a class must hold"),
        (["data/run/a.mp4", "data/b.mp4"], "b.mp4: this video has no class"),
    ],
)
def test_a_wrong_layout_is_explained(tmp_path, names, message):
    make(tmp_path, *names)
    with pytest.raises(EdedError, match=message):
        scan(tmp_path / "data")


def test_every_unreadable_clip_gets_a_line(tmp_path):
    good, array = encode(tmp_path / "good.mp4"), np.zeros((8, 6, 8), np.uint8)
    assert [clip.info.width for clip in Recognizer().prepare([good, array])] == [64, 8]
    (empty,) = make(tmp_path, "empty.mp4")
    with pytest.raises(EdedError) as caught:
        Recognizer().prepare([empty, good, tmp_path / "gone.mp4", array[0]])
    named = [line.split(": ")[0] for line in str(caught.value).splitlines()]
    assert named == [str(empty), str(tmp_path / "gone.mp4"), "clips[3]"]


def test_expand_keeps_clips_and_opens_other_folders(tmp_path):
    given, deep, beside = make(tmp_path, "z.txt", "all/a/b/1.mp4", "all/c/1.mp4")
    make(tmp_path, "all/c/1.jpg", "all/notes.txt")
    images = image_folder(tmp_path / "all/d")
    (tmp_path / "all/a/loop").symlink_to(tmp_path / "all")
    missing = tmp_path / "gone.mp4"
    found = expand([given, str(images), tmp_path / "all", missing])
    assert found == [given, images, deep, beside, images, missing]


def test_expand_refuses_a_folder_without_clips(tmp_path):
    with pytest.raises(EdedError, match="holds no clips"):
        expand([tmp_path])
