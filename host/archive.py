"""The container of every model file: a zip of a JSON header and .npy arrays."""

import io
import json
import math
import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eded.errors import EdedError
from eded.host.runtime.files import blaming, replacing

FORMAT = 3
MAX_BYTES = 1 << 28
MAX_ARRAYS = 4096  # a method may keep a few for each class

_HEADER = "eded.json"
_MAX_HEADER_BYTES = 1 << 20
_MEMBER_BYTES = 512  # more than a zip spends on listing one
_NAME_OFFSET = 30  # of the first member's name in a zip


@dataclass(frozen=True, eq=False)
class Archive:
    """What a method stores. The container gives `settings` and `arrays` no meaning."""

    method: str
    settings: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]
    version: int = FORMAT


def damaged(path: str | os.PathLike[str], cause: object) -> EdedError:
    detail = " ".join(str(cause).split())[:120]
    return EdedError(f"{path}: the model file is damaged ({detail}); copy or train it again")


def check_array(name: str, array: np.ndarray, *shape: int | None, dtype: type = np.float32) -> None:
    """Raise ValueError unless the array is finite. None in `shape` is any length but 0."""
    fits = array.ndim == len(shape) and all(
        wanted in (None, got) for wanted, got in zip(shape, array.shape, strict=True)
    )
    if array.dtype != dtype or not fits or not array.size or not np.isfinite(array).all():
        raise ValueError(f"{name} has the wrong type or shape, or is not finite")


def write_archive(path: str | os.PathLike[str], archive: Archive) -> None:
    """Write atomically. Equal archives give equal bytes on every system."""
    header = {"format": archive.version, "method": archive.method, "settings": archive.settings}
    members = {_HEADER: json.dumps(header, indent=1, sort_keys=True).encode()}
    members |= {f"{name}.npy": array_bytes(array) for name, array in sorted(archive.arrays.items())}
    if sum(len(data) + _MEMBER_BYTES for data in members.values()) > MAX_BYTES:
        raise EdedError(f"{path}: the model exceeds {MAX_BYTES >> 20} MiB; train a smaller one")
    if len(archive.arrays) > MAX_ARRAYS or len(members[_HEADER]) > _MAX_HEADER_BYTES:
        raise EdedError(f"{path}: the model has too many parts to load again; train a smaller one")
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as file:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)  # dated 1980, and not compressed
            member.create_system, member.external_attr = 3, 0o644 << 16
            file.writestr(member, data)


def read_archive(path: str | os.PathLike[str]) -> Archive:
    data = _read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as file:
            header = json.loads(_member(file, _HEADER, _MAX_HEADER_BYTES))
            version = header["format"]
            if type(version) is not int or version < 1:
                raise ValueError("no format version")
            if version > FORMAT:
                raise EdedError(
                    f"{path}: the model has format {version}, newer than the {FORMAT} "
                    "that this eded reads; upgrade eded"
                )
            method, settings = header["method"], header["settings"]
            if not isinstance(method, str) or not isinstance(settings, dict):
                raise ValueError("no method or settings")
            members = [member for member in file.infolist() if member.filename != _HEADER]
            if len(members) > MAX_ARRAYS or sum(m.file_size for m in members) > len(data):
                raise ValueError("it lists more than it holds")
            arrays = {
                m.filename.removesuffix(".npy"): parse_array(_member(file, m.filename, MAX_BYTES))
                for m in members
            }
            return Archive(method, settings, arrays, version)
    except EdedError:
        raise
    except Exception as error:  # the zip, JSON and .npy parsers raise a dozen kinds between them
        raise damaged(path, error) from error


def _read_bytes(path: str | os.PathLike[str]) -> bytes:
    advice = "check the path and its permissions"
    with blaming(path, "cannot read the model", advice, missing="no such model file"):
        with Path(path).open("rb") as file:
            start = file.read(_NAME_OFFSET + len(_HEADER))
            if not start:
                raise damaged(path, "it is empty")
            if not start.startswith(b"PK") or not _HEADER.encode().startswith(start[_NAME_OFFSET:]):
                raise EdedError(f"{path}: not an eded model; give a file made by `eded train`")
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise damaged(path, f"it exceeds {MAX_BYTES >> 20} MiB")
            data = start + file.read()
    if b"PK\x05\x06" not in data[-(1 << 17) :]:  # the record that ends a zip
        raise damaged(path, "it is cut off")
    return data


def _member(file: zipfile.ZipFile, name: str, limit: int) -> bytes:
    member = file.getinfo(name)
    if member.compress_type != zipfile.ZIP_STORED or member.file_size > limit:
        raise ValueError(f"{name} is compressed or too large")
    return file.read(member)  # checks the CRC


def array_bytes(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    portable = array.astype(array.dtype.newbyteorder("<"), order="C", copy=False)
    np.lib.format.write_array(buffer, portable, version=(1, 0), allow_pickle=False)
    return buffer.getvalue()


def parse_array(data: bytes) -> np.ndarray:
    """Not `np.load`, which allocates whatever the header claims before it reads."""
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    body = memoryview(data)[stream.tell() :]
    if fortran or dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize != len(body):
        raise ValueError("an array does not match its header")
    return np.frombuffer(body, dtype).reshape(shape).astype(dtype.newbyteorder("="))
