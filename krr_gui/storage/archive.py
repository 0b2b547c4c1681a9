"""The container of models and projects: a zip of one JSON manifest and plain arrays. Nothing in it is executed."""

import io
import json
import math
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from krr_gui.core.types import KrrError
from krr_gui.places import MANIFEST
from krr_gui.storage import migrations
from krr_gui.storage.atomic import atomic_write
from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading, naming

VERSIONS = {"model": 3, "project": 3}
MOST_MANIFEST_BYTES = 100_000_000
Member = str  # the name of a file in the archive
Entry = TypeVar("Entry")


class Heading(msgspec.Struct):
    format: str
    version: int


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names: dict[int, tuple[str, object]] = {}  # holds each array, so that its id is not used again
        self.manifest = msgspec.Struct()

    def array(self, array: NDArray[Any]) -> Member:
        """Store an array and return its name. One that several runs share is stored once."""
        if id(array) not in self._names:
            self._names[id(array)] = f"arrays/{len(self._names)}.npy", array
            with self._archive.open(self._names[id(array)][0], "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        return self._names[id(array)][0]

    def content(self, content: bytes, suffix: str) -> Member:
        self._archive.writestr(name := f"texts/{len(self._archive.namelist())}.{suffix}", content)
        return name


class Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._arrays: dict[str, NDArray[Any]] = {}
        if archive.getinfo(MANIFEST).file_size > MOST_MANIFEST_BYTES:
            raise KrrError(f"Its description is larger than the limit of {MOST_MANIFEST_BYTES / 1e6:g} MB.")
        with library_reading():
            self.described = json.loads(archive.read(MANIFEST))

    def manifest(self, form: type[Entry]) -> Entry:
        with library_reading():
            return msgspec.convert(self.described, form)

    def content(self, name: Member) -> bytes:
        with library_reading():
            return self._archive.read(name)

    def indices(self, name: Member | None, count: int) -> NDArray[Any]:
        """Places among so many things."""
        places = self.array(name, (None,), "iu")
        require(((places >= 0) & (places < count)).all())
        return places

    def array(
        self, name: Member | None, shape: tuple[int | None, ...], kinds: str = "f", finite: bool = True
    ) -> NDArray[Any]:
        """An array that must have this shape, where None is any length."""
        if name is None:
            raise KrrError("It is damaged: an array is missing.")
        if name not in self._arrays:
            content = self.content(name)
            stream = io.BytesIO(content)
            with library_reading():
                np.lib.format.read_magic(stream)
                stored, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
            if dtype.kind not in "fiu" or math.prod(stored) * dtype.itemsize != len(content) - stream.tell():
                raise KrrError(f"It is damaged: {name} is not a whole array of plain numbers.")
            self._arrays[name] = np.frombuffer(content, dtype, offset=stream.tell()).reshape(
                stored, order="F" if fortran else "C"
            )
        array = self._arrays[name]
        fits = array.ndim == len(shape) and all(
            want in (None, got) for want, got in zip(shape, array.shape, strict=True)
        )
        if not fits or array.dtype.kind not in kinds or (finite and not np.isfinite(array).all()):
            raise KrrError(f"It is damaged: {name} does not fit the rest.")
        return array


def require(sound: object) -> None:
    if not sound:
        raise KrrError("It is damaged: its parts do not fit together.")


def item(items: Sequence[Entry], place: int) -> Entry:
    """Follow a reference from one part of a manifest to another."""
    require(0 <= place < len(items))
    return items[place]


def kind_of(path: Path) -> str:
    """Which of "model", "project" and "table" a file holds. A damaged one is taken for what its name says."""
    with suppress(KrrError), library_reading(), zipfile.ZipFile(path) as archive:
        if (kind := Reader(archive).manifest(Heading).format) in VERSIONS:
            return kind
    return {".krr": "model", ".krrproj": "project"}.get(path.suffix.lower(), "table")


@contextmanager
def writing(path: str | Path, kind: str) -> Iterator[Writer]:
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        writer = Writer(archive)
        yield writer
        heading, body = (
            msgspec.to_builtins(part, enc_hook=np.generic.item)
            for part in (Heading(kind, VERSIONS[kind]), writer.manifest)
        )
        archive.writestr(MANIFEST, json.dumps(heading | body, indent=1))
        if file.tell() > limits.MOST_BYTES:
            raise KrrError(f"Cannot save {Path(path).name}: it would pass the limit of {limits.MOST_BYTES / 1e9:g} GB.")


@contextmanager
def reading(path: str | Path, kind: str) -> Iterator[Reader]:
    with naming(Path(path).name), Path(path).open("rb") as file:
        if file.read(2) != b"PK":
            raise KrrError(f"It is not a krr-gui {kind}.")
        with library_reading():
            archive = zipfile.ZipFile(file)
        with archive:
            limits.check_archive(archive)
            if MANIFEST not in archive.namelist():
                raise KrrError(f"It is not a krr-gui {kind}.")
            reader = Reader(archive)
            found, version = msgspec.structs.astuple(reader.manifest(Heading))
            if found != kind:
                raise KrrError(f"It is a {found}, not a {kind}.")
            if version > VERSIONS[kind]:
                raise KrrError(
                    f"It was saved by a newer krr-gui (format version {version}). Update krr-gui to open it."
                )
            with library_reading():
                migrations.upgrade(reader.described, version)
            yield reader
