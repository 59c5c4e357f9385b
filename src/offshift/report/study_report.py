"""A study's report: a section for each question that its results answer."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from offshift.display.labels import plain
from offshift.display.tables import read_results
from offshift.files import read_json
from offshift.report.compare_sections import compare_sections
from offshift.report.fine_tuning_sections import fine_tuning_sections
from offshift.report.gridworld_sections import gridworld_sections
from offshift.report.ope_sections import ope_sections
from offshift.report.section import Results, Section
from offshift.report.selection_sections import selection_sections
from offshift.report.side_sections import side_sections
from offshift.report.warm_start_sections import warm_start_sections
from offshift.studies.gridworld.paper_tables import failed_fits

_WRITERS = (
    gridworld_sections,
    side_sections,
    ope_sections,
    warm_start_sections,
    fine_tuning_sections,
    compare_sections,
    selection_sections,
)


class Report(NamedTuple):
    warnings: list[str]
    sections: list[Section]

    @property
    def findings(self) -> list[str]:
        return self.warnings + [line for section in self.sections for line in section.answers]


def study_report(files: Sequence[str]) -> Report:
    """From the tables and the logs' summaries among a run's files."""
    paths = [Path(file) for file in files]
    results = {path.stem: read_results(path) for path in paths if path.match("tables/*.csv")}
    sections = [_for_readers(section) for write in _WRITERS for section in write(results)]
    if summaries := [path for path in paths if path.match("assess/*/summary.json")]:
        sections.append(_logs(summaries))
    return Report(list(_failures(results)), sections)


def _for_readers(section: Section) -> Section:
    return section._replace(tables=[table.for_readers() for table in section.tables if table.rows])


def _failures(results: Results) -> Iterator[str]:
    for name, scores in results.items():
        if len(failed := failed_fits(scores)):
            models = f" ({plain(', '.join(failed['model'].unique()))})" if "model" in failed else ""
            yield (
                f"{len(failed)} of the {scores['failed'].count()} fits in {name}.csv failed"
                f"{models}: they end worse than predicting the mean, so their scores say nothing "
                "of the data."
            )


def _logs(summaries: Sequence[Path]) -> Section:
    found = {path.parent.name: read_json(path)["findings"] for path in summaries}
    return Section(
        "logs",
        "What do your own logs show?",
        [f"{name}: {' '.join(lines)}" for name, lines in found.items()],
        figures={},
        tables=[],
        links={f"The full report on {name}": f"assess/{name}/report.html" for name in found},
    )
