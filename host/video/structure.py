"""Recognise a file by its first bytes, and tell from its framing whether it was cut off.

FFmpeg reads most half files as shorter clips without complaint. Frame counts and durations
cannot expose that, as good files misstate them (dropped frames, edit lists, live recordings).
Byte lengths can, and walking them decodes nothing.
"""

import re
import stat
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, Literal

from eded.errors import EdedError

HEAD = 1024  # bytes that `identify` needs
LEAST_SERIES = 4  # pictures in a JPEG or TIFF; a photo may carry a preview and a depth or gain map

_CONTAINERS = {
    "avi": rb"RIFF....AVI ",
    "mp4": rb"....ftyp|\0...(moov|mdat|wide|free|skip)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "gif": rb"GIF8[79]a",
    "flv": rb"FLV\x01",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "ts": rb"G[\0\x1f\x40-\x5f].{186}(G.{187}){3}",
    "m2ts": rb"....G[\0\x1f\x40-\x5f].{186}(....G.{187}){3}",
    "mpeg": rb"\0\0\x01\xba",
    "y4m": rb"YUV4MPEG2 ",
}
# Keyed by the name of FFmpeg's decoder.
IMAGES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "mjpeg": rb"\xff\xd8\xff",
    "bmp": rb"BM.{12}.\0\0\0",
    "tiff": rb"II\*\0|MM\0\*",
    "webp": rb"RIFF....WEBP",
    "ppm": rb"P[1-6]\s",
}


def identify(head: bytes) -> str | None:
    """The kind of container or image that starts with these bytes, if it is a common one."""
    for kind, signature in (_CONTAINERS | IMAGES).items():
        if re.match(signature, head, re.DOTALL):
            return kind
    return None


def is_animation(path: Path) -> bool:
    """Whether a PNG, WebP or TIFF holds a series of pictures. If it cannot be read, it does not."""
    with suppress(OSError, EOFError, SyntaxError, ValueError, TypeError):
        if not path.is_file():
            return False
        with path.open("rb") as file:
            kind = identify(head := file.read(HEAD))
            if kind == "webp":  # Pillow would allocate the whole canvas to tell
                return head[12:16] == b"VP8X" and bool(_number(file, 20, 1) & 2)
            if kind == "png":
                return _opened(file, "Png").is_animated
            if kind == "tiff":
                _opened(file, "Tiff").seek(LEAST_SERIES - 1)
                return True
    return False


def check_whole(path: Path) -> str | None:
    """Refuse a file that is empty or visibly cut off. Return its kind, if known."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # opening a pipe would block
        raise EdedError(f"{path}: not a regular file; save the video to a file first")
    if status.st_size == 0:
        raise EdedError(f"{path}: the file is empty; copy or record it again")
    with path.open("rb") as file:
        kind = identify(file.read(HEAD))
        try:
            whole = kind not in _WHOLE or _WHOLE[kind](file, status.st_size)
        except (EOFError, OSError, SyntaxError):  # the last two are Pillow's
            whole = False
    if not whole:
        raise cut_off(path)
    return kind


def cut_off(path: Path | str) -> EdedError:
    return EdedError(f"{path}: the file is cut off; copy or record it again")


def _read(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(at)
    data = file.read(count)
    if len(data) < count:
        raise EOFError
    return data


def _number(file: BinaryIO, at: int, count: int, order: Literal["big", "little"] = "big") -> int:
    return int.from_bytes(_read(file, at, count), order)


def _riff(file: BinaryIO, size: int) -> bool:
    at = 0
    while at + 8 <= size and _read(file, at, 4) == b"RIFF":  # a large AVI chains several
        length = _number(file, at + 4, 4, "little")
        if length in (0, 0xFFFFFFFF):  # written to a pipe, so never filled in
            return True
        if at + 8 + length > size:
            return False
        at += 8 + length + length % 2
    return True


def _mp4(file: BinaryIO, size: int) -> bool:
    at, seen = 0, set()
    while at + 8 <= size:
        length, name = _number(file, at, 4), _read(file, at + 4, 4)
        if length == 1:
            length = _number(file, at + 8, 8)
        elif length == 0:  # runs to the end of the file
            length = size - at
        if length < 8 or at + length > size:
            if name in (b"moov", b"mdat", b"moof"):
                return False
            break  # phones append data that is not a box
        seen.add(name)
        at += length
    return bool(seen & {b"moov", b"meta"})  # HEIF has the second in place of the first


def _matroska(file: BinaryIO, size: int) -> bool:
    def width(at: int) -> int:
        return 9 - _number(file, at, 1).bit_length()

    at = 0
    while at < size:
        if (id_width := width(at)) > 4:  # padding or junk, not an element
            return True
        is_segment = _read(file, at, id_width) == b"\x18\x53\x80\x67"
        at += id_width
        length_width = width(at)
        unknown = (1 << 7 * length_width) - 1
        length = _number(file, at, length_width) & unknown
        at += length_width
        # A live recording leaves segments and clusters unsized: step inside those.
        if length != unknown:
            at += length
            if is_segment and length:
                break
    return at <= size


def _gif(file: BinaryIO, size: int) -> bool:
    def palette(flags_at: int) -> int:
        flags = _number(file, flags_at, 1)
        return 6 << (flags & 7) if flags & 0x80 else 0

    at = 13 + palette(10)
    while (block := _read(file, at, 1)) in b",!":  # an image or an extension; ";" ends the file
        at += 11 + palette(at + 9) if block == b"," else 2
        while length := _number(file, at, 1):
            at += 1 + length
        at += 1
    return True


def _flv(file: BinaryIO, size: int) -> bool:
    at = _number(file, 5, 4) + 4
    while at < size and _number(file, at, 1) in (8, 9, 18):  # audio, video or script
        at += 11 + _number(file, at + 1, 3) + 4
    return at <= size + 4  # some writers omit the last back-pointer


def _asf(file: BinaryIO, size: int) -> bool:
    data = _number(file, 16, 8, "little")  # the data object follows the header object
    return data < size and data + _number(file, data + 16, 8, "little") <= size


def _opened(file: BinaryIO, plugin: str) -> Any:
    """The headers, as Pillow reads them. It is slow to import, so videos do not wait for it."""
    file.seek(0)
    return getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(file)


def _png(file: BinaryIO, size: int) -> bool:
    if _read(file, size - 8, 4) != b"IEND":
        _opened(file, "Png").verify()
    return True


def _jpeg(file: BinaryIO, size: int) -> bool:
    if _read(file, size - 2, 2) == b"\xff\xd9":
        return True
    _opened(file, "Jpeg")  # skips to the scan, as an EXIF thumbnail has an end marker of its own
    return b"\xff\xd9" in file.read(1 << 26)


_WHOLE: dict[str | None, Callable[[BinaryIO, int], bool]] = {
    "avi": _riff,
    "mp4": _mp4,
    "matroska": _matroska,
    "gif": _gif,
    "flv": _flv,
    "asf": _asf,
    "ts": lambda file, size: size % 188 == 0,
    "m2ts": lambda file, size: size % 192 == 0,
    "png": _png,
    "mjpeg": _jpeg,
    "bmp": lambda file, size: _number(file, 2, 4, "little") <= size,
    "webp": _riff,
}
