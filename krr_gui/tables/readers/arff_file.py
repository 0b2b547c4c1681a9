"""Weka's ARFF."""

import re
from dataclasses import replace

import polars as pl

from krr_gui.tables import limits
from krr_gui.tables.blame import library_reading
from krr_gui.tables.cells.columns import Cells
from krr_gui.tables.table import Reading


def read_arff(text: str, reading: Reading) -> Cells:
    import arff

    # The reader has no date type, so dates arrive as text and are read like any others.
    text = re.sub(r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""", r"\1string", text)
    limits.check_shape(text.count("\n"), len(re.findall(r"(?i)@attribute", text)), bytes_per_cell=64)
    with library_reading():
        content = arff.loads(text)
    names = [name for name, _ in content["attributes"]]
    nominal = {name: "category" for name, kind in content["attributes"] if isinstance(kind, list)}
    columns = [
        pl.Series(
            [row[i] for row in content["data"]],
            dtype=pl.String if name in nominal or kind == "STRING" else pl.Float64,
            strict=False,
        )
        for i, (name, kind) in enumerate(content["attributes"])
    ]
    return Cells(names, columns, replace(reading, kinds=nominal | dict(reading.kinds)))
