"""Damaged files give a result or a clear refusal. KRR_FUZZ_CASES sets how many of each kind are tried.

The readers run in a process of their own, under caps on memory and time, so that a crash is seen as one.
"""

import faulthandler
import gzip
import io
import json
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from reference import DATA, ROOT

CASES = int(os.environ.get("KRR_FUZZ_CASES", "40"))
PIECES = [
    b'"',
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"#",
    b"-",
    b"e999",
    b"NaN",
    b"\xff",
    b"\0",
    b"1,234",
    b"03/04/2026",
    b"9" * 9,
    b"\xff\xff\xff\x7f",
]
VALUES = [
    None,
    -1,
    0,
    1,
    10**12,
    1e308,
    "",
    "x",
    [],
    {},
    [[]],
    True,
    "arrays/0.npy",
    "arrays/3.npy",
    "linear",
    "sgd",
    "category",
]
# Each of these takes a process of its own, so fewer of them are tried.
IN_CHILD = ["mat", "mat X and y", "mat 7.3", "feather", "stata", "spss", "xpt", "rds", "rdata"]
KINDS = [
    "text",
    "gzip",
    "xlsx",
    "ods",
    "xls",
    "npy",
    "parquet",
    "arff",
    "sparse arff",
    "zip",
    "tar",
    "bz2",
    "xz",
    "npz",
    "json records",
    "json lines",
    "json split",
    "json columns",
    "libsvm",
    "model",
    "project",
]


def damaged_bytes(content, chance):
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 8])):
        place = chance.randrange(len(content) + 1)
        piece = chance.choice([*PIECES, chance.randbytes(1)])
        content[place : place + chance.choice([0, len(piece), len(piece), 20, len(content)])] = piece
    return bytes(content)


def damaged_json(value, chance):
    if not value or not isinstance(value, dict | list) or chance.random() < 0.08:
        return chance.choice(VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = damaged_json(value[key], chance)
    return value


def damaged(content, chance):
    """A zip is mostly damaged inside, where its checksums do not notice."""
    if not content.startswith(b"PK") or chance.random() < 0.2:
        return damaged_bytes(content, chance)
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        victim = chance.choice(
            [
                *old.namelist(),
                *[name for name in old.namelist() if name.endswith(("json", "sheet1.xml", "content.xml"))] * 20,
            ]
        )
        for name in old.namelist():
            member = old.read(name)
            if name == victim:
                member = (
                    json.dumps(damaged_json(json.loads(member), chance))
                    if name.endswith("json")
                    else damaged_bytes(member, chance)
                )
            new.writestr(name, member)
    return out.getvalue()


def try_kind(kind, path):
    import test_formats
    import test_reading

    from krr_gui import KrrError, Settings
    from krr_gui.core import pipeline
    from krr_gui.storage.model_file import load_model
    from krr_gui.storage.project_file import load_project
    from krr_gui.study.columns.roles import default_roles
    from krr_gui.study.selection import Selection, build_study
    from krr_gui.tables.read import read_table
    from krr_gui.tables.table import Source

    def use(model):
        model.forecast(model.preparation.fill[None])

    texts = [
        b"\n".join((DATA / "penguins.csv").read_bytes().split(b"\n")[:12]),
        b"Title\n\nd;a;y\n13.02.2026;1,5;2\n14.02.2026;2,5;1\n15.02.2026;0,5;7\n",
        b'# c\n 1  2.5\t"a b"\n 3  4\t"c"\n 5  1\t"c"\n',
    ]
    samples = {"text": texts, "gzip": [gzip.compress(texts[0], mtime=0)]}
    samples |= {
        name: [file.read_bytes() for file in (ROOT / "tests/samples").glob(f"{name}-*")]
        for name in ("model", "project")
    }
    if kind in test_formats.FILES:
        samples[kind] = [test_formats.FILES[kind]()]
    originals = samples.get(kind) or [test_reading.saved(test_reading.WRITERS[kind])]
    for case in range(CASES // 20 if kind in IN_CHILD else CASES * len(originals)):
        chance = random.Random(case)
        path.write_bytes(damaged(chance.choice(originals), chance))
        print(kind, case, flush=True)
        faulthandler.dump_traceback_later(30, exit=True)
        try:
            if kind == "model":
                use(load_model(path))
            elif kind == "project":
                for run in load_project(path).runs:
                    use(run.model)
            else:
                table = read_table(Source.file(path))
                pipeline.train(build_study(Selection(table, default_roles(table))).dataset, Settings())
        except KrrError as error:
            assert len(str(error)) > 15
    faulthandler.cancel_dump_traceback_later()


@pytest.mark.parametrize("kinds", [KINDS[:6], KINDS[6:], IN_CHILD])
def test_damaged_files(kinds, tmp_path):
    done = subprocess.run(
        [sys.executable, __file__, tmp_path / "file", *kinds],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
    )
    assert done.returncode == 0, f"{done.stdout.splitlines()[-1:]}\n{done.stderr[-1500:]}"


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30 + os.cpu_count() * 2**27,) * 2)
    for each in sys.argv[2:]:
        try_kind(each, Path(sys.argv[1]))
