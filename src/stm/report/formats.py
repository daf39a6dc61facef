"""A table for readers, and its CSV, Markdown and LaTeX forms."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stm.output import write_csv, write_text
from stm.terminal import printable

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line break, LaTeX reads these as the break's own arguments.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
    }
)
_ROWS_PER_PAGE = 22


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    best: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.interval}".strip()


@dataclass(frozen=True)
class ReportTable:
    name: str
    caption: str
    header: list[str]
    rows: list[list[Cell]]
    labels: int = 1  # leading columns that hold words, not numbers
    note: str = ""

    def write(self, folder: Path, prefix: str, protocol: str) -> list[Path]:
        paths = [folder / f"{prefix}{self.name}.{suffix}" for suffix in ("csv", "md", "tex")]
        frame = pd.DataFrame([map(str, row) for row in self.rows], columns=self.header)
        write_csv(frame.assign(Protocol=protocol), paths[0])
        write_text(self.markdown(), paths[1])
        write_text(self.latex(), paths[2])
        return paths

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", printable(text))

        def cell(cell: Cell) -> str:
            return f"**{escape(str(cell))}**" if cell.best else escape(str(cell))

        rule = [":--" if index < self.labels else "--:" for index in range(len(self.header))]
        rows = [map(escape, self.header), rule, *(map(cell, row) for row in self.rows)]
        body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return f"{escape(self.caption)}\n\n{body}\n\n{escape(self.note)}".strip() + "\n"

    def latex(self) -> str:
        def escape(text: str) -> str:
            return printable(text).translate(_LATEX)

        def cell(cell: Cell) -> str:
            text = rf"\textbf{{{escape(cell.text)}}}" if cell.best else escape(cell.text)
            if cell.interval:
                return rf"\makecell[tr]{{{text}\\ \tiny {escape(cell.interval)}}}"
            return text

        headings = [
            r"\makecell[br]{" + escape(text).replace(" ", r"\\ ", 1) + "}"
            if index >= self.labels
            else escape(text)
            for index, text in enumerate(self.header)
        ]
        columns = "l" * self.labels + "r" * (len(self.header) - self.labels)
        caption = rf"\caption{{{escape(f'{self.caption} {self.note}'.strip())}}}"
        head = [r"\toprule", " & ".join(headings) + r" \\", r"\midrule"]
        body = [*(" & ".join(map(cell, row)) + r" \\" for row in self.rows), r"\bottomrule"]
        size = r"\footnotesize\setlength{\tabcolsep}{3pt}"
        if len(self.rows) > _ROWS_PER_PAGE:
            start = ["{" + size, rf"\begin{{longtable}}{{{columns}}}", caption + r" \\"]
            lines = [*start, *head, r"\endfirsthead", *head, r"\endhead", *body]
            lines.append(r"\end{longtable}}")
        else:
            start = [r"\begin{table}", r"\centering", caption, size]
            lines = [*start, r"\begin{adjustbox}{max width=\linewidth}"]
            lines += [rf"\begin{{tabular}}{{{columns}}}", *head, *body, r"\end{tabular}"]
            lines += [r"\end{adjustbox}", r"\end{table}"]
        packages = r"% Needs \usepackage{adjustbox,booktabs,longtable,makecell}"
        return "\n".join([packages, *lines, ""])
