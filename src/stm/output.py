"""Writing files so that they appear whole, and so that users' text stays text."""

import io
import json
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

PARTIAL = ".partial-"

# A spreadsheet runs a cell that starts with one of these. The apostrophe is among them so that
# removing one leading apostrophe always gives the original back.
_FORMULA_START = "^([=+\\-@\t\r'])"
_ROWS = 200_000


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{secrets.token_hex(4)}-{path.name}")
    old = partial.with_name(f"{partial.name}.old")
    try:
        yield partial
        if partial.is_dir() and path.is_dir():
            # Deleting takes many steps, and a kill between them would leave half a folder.
            path.replace(old)
        partial.replace(path)
    finally:
        discard(partial)
        discard(old)


def discard(path: Path) -> None:
    """Remove a file or folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    with whole(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(content: Any, path: Path) -> None:
    write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", path)


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table, with an apostrophe before text that a spreadsheet would run."""
    header = _cells(pd.Series(table.columns, dtype="str")).to_pylist()
    # pandas' own writer takes a line at a time, and several times as long.
    columns = [_cells(column) for _, column in table.items()]
    with whole(path) as partial, partial.open("wb") as file:
        file.write(f"{','.join(header)}\n".encode())
        for start in range(0, len(table) if columns else 0, _ROWS):
            cells = [column.slice(start, _ROWS) for column in columns]
            lines = pc.binary_join_element_wise(*cells, pa.scalar(",", pa.large_string()))
            file.write("\n".join([*lines.to_pylist(), ""]).encode())


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    """A workbook can mark a cell as text, so there an id such as 007 or =1+1 is verbatim."""
    from xlsxwriter import Workbook

    # Built in memory, since a zip file that meets a full disk fails again as it is collected.
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet(path.stem)
        sheet.add_write_handler(str, type(sheet).write_string)
        cells = table.astype(object).where(table.notna(), None)
        for number, row in enumerate([table.columns, *cells.itertuples(index=False)]):
            sheet.write_row(number, 0, row)
        sheet.freeze_panes(1, 0)
        sheet.autofit()
    with whole(path) as partial:
        partial.write_bytes(content.getvalue())


def read_csv(path: Path | str, text: Iterable[str] = ()) -> pd.DataFrame:
    """Read a table that `stm` wrote, with ids (and the `text` columns) as the user gave them.

    Examples:
        >>> write_csv(pd.DataFrame({"patient_id": ["007", "=A1"]}), Path("ids.csv"))
        >>> read_csv("ids.csv")["patient_id"].tolist()
        ['007', '=A1']
    """
    header = pd.read_csv(path, nrows=0).columns
    names = [name for name in header if name.endswith("_id") or name in {"group", *text}]
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(names, "str"),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    for name in table.select_dtypes(include="string"):
        table[name] = table[name].str.removeprefix("'")
    return table


def _cells(column: pd.Series) -> pa.Array:
    """As they stand in a CSV file. Each distinct value is spelt once."""
    is_text = column.dtype.kind == "O"
    codes, values = pd.factorize(column.astype("str") if is_text else column)
    text = pa.array(values.astype("str"), pa.large_string())
    if is_text:
        text = pc.replace_substring_regex(text, _FORMULA_START, r"'\1")
        if pc.any(special := pc.match_substring_regex(text, '[",\r\n]')).as_py():
            doubled = pc.replace_substring(text, '"', '""')
            text = pc.if_else(
                special, pc.replace_substring_regex(doubled, "(?s)^(.+)$", r'"\1"'), text
            )
    return text.take(pa.array(codes, mask=codes < 0)).fill_null("")
