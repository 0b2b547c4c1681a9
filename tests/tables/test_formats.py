"""Each format gives the values that were saved, and one that is not read is named."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import os
import pickle
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import rdata
import scipy.io
from numpy.testing import assert_array_equal

from krr_gui import KrrError
from krr_gui.core.monitor import UNWATCHED, Monitor, Stopped
from krr_gui.tables import limits, read
from krr_gui.tables.readers.child import in_child
from krr_gui.tables.table import Reading, Source

VALUES = np.array([[1.5, 0, 3.25], [4.5, 5.5, 6], [0, 8.5, 9.75], [2.5, 1.5, 7]])
FRAME = pd.DataFrame(VALUES, columns=["a", "b", "y"])
CSV = FRAME.to_csv(index=False).encode()
ARFF = "@RELATION r\n@attribute a integer\n@Attribute\t'b'\tREAL % metres\n@attribute y numeric\n@DATA\n"


@pytest.fixture(autouse=True)
def no_child(monkeypatch):
    """Starting a process for each file would take a second."""
    for signature, reader in read._SIGNATURES.items():
        if getattr(reader, "func", None) is in_child:
            monkeypatch.setitem(read._SIGNATURES, signature, reader.args[0])


def opened(content, name="file", **reading):
    return read.read_table(Source(name, content.encode() if isinstance(content, str) else content), Reading(**reading))


def notes(table):
    return " ".join(note.text for note in table.notes)


def saved(save, *values, **options):
    save(out := io.BytesIO(), *values, **options)
    return out.getvalue()


def on_disk(save):
    with tempfile.TemporaryDirectory() as folder:
        save(path := str(Path(folder, "file")))
        return Path(path).read_bytes()


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred():
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        info = tarfile.TarInfo("./d/t.csv")
        info.size = len(CSV)
        archive.addfile(info, io.BytesIO(CSV))
    return out.getvalue()


FILES = {
    "zip": lambda: zipped({"d/": "", "__MACOSX/d/._t.csv": "1" * 999, "README.txt": "1 2\n" * 99, "d/t.csv": CSV}),
    "zip of gzip": lambda: zipped({"about.txt": "Words about the data.\n" * 99, "t.gz": gzip.compress(CSV)}),
    "tar": tarred,
    "bz2": lambda: bz2.compress(CSV),
    "xz": lambda: lzma.compress(CSV),
    "npz": lambda: saved(np.savez_compressed, y=VALUES[:, 2], X=VALUES[:, :2], seed=1, extra=np.array([{}])),
    "feather": lambda: saved(pl.DataFrame(FRAME.to_dict("list")).write_ipc),
    "arrow stream": lambda: saved(pl.DataFrame(FRAME.to_dict("list")).write_ipc_stream),
    "libsvm": lambda: b"# c\n3.25 qid:1 1:1.5\n6 qid:1 1:4.5 2:5.5 # c\n9.75 qid:2 2:8.5\n+7 qid:2 1:2.5 2:1.5\n",
    "sparse arff": lambda: (ARFF + "{0 1.5,2 3.25}\n4.5\t5.5 6 % c\n\n{1 8.5, 2 9.75}, {2}\n2.5,1.5,7,{3}").encode(),
    "stata": lambda: saved(FRAME.to_stata, write_index=False),
    "stata 118": lambda: saved(FRAME.to_stata, write_index=False, version=118),
    "spss": lambda: on_disk(lambda path: pyreadstat.write_sav(FRAME, path)),
    "por": lambda: on_disk(lambda path: pyreadstat.write_por(FRAME, path)),
    "xpt": lambda: on_disk(lambda path: pyreadstat.write_xport(FRAME, path, file_format_version=5)),
    "rds": lambda: on_disk(lambda path: rdata.write_rds(path, FRAME, compression=None)),
    "rdata": lambda: on_disk(lambda path: rdata.write_rda(path, {"n": 3, "d": FRAME}, compression=None)),
    "rdata X and y": lambda: on_disk(lambda path: rdata.write_rda(path, {"y": VALUES[:, 2], "X": VALUES[:, :2]})),
    "json lines": lambda: FRAME.to_json(orient="records", lines=True).encode(),
    "json lists": lambda: json.dumps(FRAME.to_dict("list"), indent=1).encode("utf-16"),
    "json X and y": lambda: json.dumps({"X": VALUES[:, :2].tolist(), "y": VALUES[:, 2].tolist()}).encode(),
    "json header": lambda: json.dumps([list(FRAME), *VALUES.tolist()]).encode(),
    "json under a key": lambda: json.dumps({"meta": {"tags": ["a"]}, "data": FRAME.to_dict("records")}).encode(),
    **{
        f"json {orient}": lambda orient=orient: FRAME.to_json(orient=orient).encode()
        for orient in ("records", "columns", "index", "split", "table", "values")
    },
}


@pytest.mark.parametrize("kind", FILES)
def test_values(kind, tmp_path):
    (path := tmp_path / "file").write_bytes(FILES[kind]())
    assert_array_equal(np.column_stack(read.read_table(Source.file(path)).columns), VALUES)
    assert not read.is_plain_text(path)


@pytest.mark.parametrize("text", ["[mm],[kg]\n1,2\n3,4\n", "3.5 12:30\n4.5 13:45\n", "BM,<b>\n1,2\n3,4\n", "1\n2\n3\n"])
def test_text_that_resembles_another_format(text, tmp_path):
    (path := tmp_path / "file").write_text(text)
    assert read.is_plain_text(path)


def test_tables_in_a_zip_can_be_chosen():
    arrays = saved(np.savez, P=VALUES, Q=VALUES[:2])
    content = zipped({"test.csv": CSV + b"1,1,1\n", "train.csv": CSV, "more.npz": arrays})
    table = opened(content)
    assert table.reading.sheet == "train.csv"
    assert len(table.sheets) == 3
    assert "train.csv" in notes(table)
    assert len(opened(content, sheet="TEST.csv")) == 5
    assert "more.npz: Q" in opened(content, sheet="more.npz").sheets
    assert len(opened(content, sheet="more.npz: Q")) == 2
    with pytest.raises(KrrError, match="no table “other”"):
        opened(content, sheet="other")


def test_packing_is_limited(monkeypatch):
    content = CSV
    for _ in range(limits.MOST_NESTING + 1):
        content = zipped({"t.zip": content})
    with pytest.raises(KrrError, match="times over"):
        opened(content)
    monkeypatch.setattr(limits, "MOST_BYTES", 10_000)
    large = b"1,2\n" * 9999
    for content in (zipped({"t": large}), bz2.compress(large), lzma.compress(large), saved(np.savez, np.ones(9999))):
        with pytest.raises(KrrError, match="once unpacked"):
            opened(content)


def test_json_is_flattened_and_keys_may_come_late():
    records = [{"p": {"q": i}, "v": [i, 2], "tags": [1] * (i % 3)} for i in range(300)] + [{"late": 1.5}]
    table = opened(json.dumps(records))
    assert table.names == ("p.q", "v1", "v2", "late")
    assert table.missing_count(3) == 300
    assert "“tags”" in notes(table)


def test_arrays_stay_with_their_own_share():
    X = VALUES[:, :2]
    y = VALUES[:, 2]
    table = opened(saved(np.savez, X_test=X, y_test=y, X_train=X, y_train=y, feature_names=["a", "b"]))
    assert table.names == ("a", "b", "y_train")
    assert "X_test + y_test" in table.sheets


def test_value_labels_and_declared_missing_values():
    frame = pd.DataFrame({"sex": [1.0, 2, 9, 1], "age": [20.0, 90, 31, -1], "day": [datetime.date(1970, 1, 3)] * 4})
    labels = {"sex": {1: "man", 2: "woman", 9: "refused"}, "age": {90: "90 or over"}}
    options = {"variable_value_labels": labels, "missing_ranges": {"sex": [9], "age": [-1]}}
    content = on_disk(lambda path: pyreadstat.write_sav(frame, path, **options))
    table = opened(content)
    assert table.kinds == ("category", "number", "date")
    assert list(table.columns[0]) == ["man", "woman", None, "man"]
    assert_array_equal(table.columns[1:], [[20, 90, 31, np.nan], [2] * 4])
    assert_array_equal(opened(content, kinds={"sex": "number"}).columns[0], [1, 2, np.nan, 1])


def test_r_factors_and_dates():
    def strings(*words):
        return f"16 {len(words)} " + "".join(f"262153 {len(word)} {word} " for word in words)

    def attributes(**values):
        return "".join(f"1026 1 262153 {len(name)} {name} {value}" for name, value in values.items()) + "254 "

    factor = "781 3 2 NA 1 " + attributes(levels=strings("low", "high"), **{"class": strings("factor")})
    day = "782 3 1 NA 20000 " + attributes(**{"class": strings("Date")})
    time = "782 3 43200 NA 86400 " + attributes(**{"class": strings("POSIXct", "POSIXt")})
    about = attributes(names=strings("f", "d", "t"), **{"class": strings("tbl_df", "data.frame")})
    table = opened(f"A 2 262400 131840 787 3 {factor}{day}{time}{about}".replace(" ", "\n"))
    assert table.kinds == ("category", "date", "date")
    assert list(table.columns[0]) == ["high", None, "low"]
    assert_array_equal(table.columns[1:], [[1, np.nan, 20000], [0.5, np.nan, 1]])


def test_matlab_objects_are_named_and_left_out():
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def matrix(kind, *parts):
        return element(14, element(6, struct.pack("<II", kind, 0)) + b"".join(parts))

    def nameless(count):
        return matrix(9, element(5, struct.pack("<ii", 1, count)), element(1, b""), element(2, bytes(count)))

    string = matrix(17, element(1, b"title"), element(1, b"MCOS"), element(1, b"string"), nameless(6))
    classic = saved(scipy.io.savemat, {"D": VALUES}) + string + nameless(999)
    with h5py.File(out := io.BytesIO(), "w", userblock_size=512) as file:
        file["D"] = VALUES.T
        file["title"] = np.ones((99, 1), np.uint32)
        file["D"].attrs["MATLAB_class"] = np.bytes_("double")
        file["title"].attrs["MATLAB_class"] = np.bytes_("string")
    for content in (classic, b"MATLAB 7.3 MAT" + out.getvalue()[14:]):
        table = opened(content)
        assert_array_equal(np.column_stack(table.columns), VALUES)
        assert table.sheets == ("D",)
        assert "Left out: “title”." in notes(table)


def test_arff_quotes_and_dates():
    head = "@relation r\n@attribute 'it\\'s' {'a, b',\"5%\"}\n@attribute d DATE \"dd/MM/yyyy HH:mm\"\n@data\n"
    table = opened(head + "'a, b','02/01/1970 12:00'\n\"5%\",?\n{1 '03/01/1970 00:00'}\n")
    assert table.names == ("it's", "d")
    assert list(table.columns[0]) == ["a, b", "5%", "a, b"]
    assert_array_equal(table.columns[1], [1.5, np.nan, 2])
    for row in ("1,2", "{7 1}", "{0 1, 2}"):
        with pytest.raises(KrrError, match="Line 7"):
            opened(f"{ARFF}1,2,3\n{row}\n")


@pytest.mark.parametrize(
    ("what", "content"),
    {
        "PDF": b"%PDF-1.4\n1 0 obj\n",
        "Word": zipped({"word/document.xml": "<a/>"}),
        "PowerPoint": zipped({"ppt/presentation.xml": "<a/>"}),
        "Numbers": zipped({"Index/Document.iwa": "a"}),
        "OpenDocument": zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": "<a/>"}),
        "image": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "SQLite": b"SQLite format 3\0",
        "Access": b"\0\1\0\0Standard ACE DB\0",
        "HDF5": b"\x89HDF\r\n\x1a\n\0",
        "pickled": pickle.dumps(VALUES),
        "7z": b"7z\xbc\xaf\x27\x1c\0",
        "HTML": "<!DOCTYPE html>\n<table>".encode("utf-16"),
        "XML": b"<rows>\n<row><a>1</a></row></rows>",
        "password": b"\xd0\xcf\x11\xe0" + "EncryptedPackage\0".encode("utf-16-le"),
        "Save a copy without": zipped(
            {
                "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
                "content.xml": "?",
                "META-INF/manifest.xml": "<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>",
            }
        ),
        "no table": zipped({"paper.pdf": "%PDF-1.4"}),
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(what, content):
    with pytest.raises(KrrError, match=what) as refusal:
        opened(content)
    assert "damaged" not in str(refusal.value)


def test_formats_without_a_signature_go_by_extension():
    with pytest.raises(KrrError, match="JMP"):
        opened(b"\xff\xff\0\0\7\0\0\0", "runs.jmp")


def test_a_child_can_be_stopped_and_our_faults_are_not_the_files():
    class Stopping(Monitor):
        def check(self):
            raise Stopped

    with pytest.raises(Stopped):
        in_child(read.read_r, FILES["rds"](), Reading(), Stopping())
    with pytest.raises(RuntimeError, match="TypeError"):
        in_child(os.getpid, b"", Reading(), UNWATCHED)


def test_libraries_are_imported_only_when_needed():
    libraries = {"h5py", "pandas", "puremagic", "pyreadstat", "rdata", "sklearn"}
    code = f"import sys, krr_gui.tables.read; assert not {libraries} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
