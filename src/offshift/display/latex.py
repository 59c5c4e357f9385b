"""Tables for a paper. They need the packages booktabs and graphicx."""

import re
from collections.abc import Iterable, Sequence

from offshift.display.tables import Table

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # At the start of a row, these would be read as part of the line break before it.
    | {character: f"{{{character}}}" for character in "[*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
        "–": "--",
        "±": r"$\pm$",
        "×": r"$\times$",
        "α": r"$\alpha$",
        "γ": r"$\gamma$",
        "ε": r"$\varepsilon$",
    }
)
_MINUS = re.compile(r"(?<![\w-])-(?=\d)")


def latex_files(tables: Iterable[Table]) -> dict[str, str]:
    """Each table's source, by a file stem that is made from its title."""
    files: dict[str, str] = {}
    for table in tables:
        stem = "_".join(re.findall("[a-z0-9]+", re.sub(r"(?<=\d)×", "x", table.title.lower())))
        # Users' names may differ only in case or punctuation.
        while stem in files:
            stem += "_"
        files[stem] = latex_table(table, stem)
    return files


def latex_table(table: Table, label: str) -> str:
    """A float, shrunk if it is wider than the text."""
    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    return _lines(
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape(table.title)}. {_escape(table.note)}}}",
        rf"\label{{tab:{label}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _row(table.header, len(table.header)),
        r"\midrule",
        *(_row(row, table.labels) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    )


def latex_document(inputs: Iterable[str]) -> str:
    """A document that shows each of some files on a page of its own."""
    return _lines(
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\begin{document}",
        *(rf"\input{{{file}}}\clearpage" for file in inputs),
        r"\end{document}",
    )


def _row(cells: Sequence[str], labels: int) -> str:
    words = map(_escape, cells[:labels])
    numbers = (_MINUS.sub("$-$", _escape(cell)) for cell in cells[labels:])
    return " & ".join([*words, *numbers]) + r" \\"


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _lines(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)
