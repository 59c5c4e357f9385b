"""A study's report on one page, with its figures and settings."""

import json
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from offshift.display.style import DOTS_PER_INCH
from offshift.report.page import embed_png, render_page
from offshift.report.study_report import Report


def study_page(report: Report, files: Sequence[str], manifest: Mapping[str, Any]) -> str:
    figures = [path for path in map(Path, files) if path.match("figures/*.png")]
    return render_page(
        "study.html",
        warnings=report.warnings,
        sections=report.sections,
        images={path.stem: (embed_png(path), _inches(path)) for path in figures},
        versions=manifest["versions"],
        settings={
            name: json.dumps(value, indent=1) for name, value in manifest["settings"].items()
        },
    )


def _inches(png: Path) -> float:
    # A PNG's width follows its signature and the name of its first chunk.
    (dots,) = struct.unpack_from(">I", png.read_bytes(), 16)
    return round(int(dots) / DOTS_PER_INCH, 2)
