"""Write each of the report's tables as LaTeX, and a document that shows them all."""

from pathlib import Path

from offshift.display.latex import latex_document, latex_files
from offshift.files import write_text
from offshift.report.study_report import study_report
from offshift.workflow.job import Job


def main(job: Job) -> None:
    sections, folder = study_report(job.input.tables).sections, Path(job.output.folder)
    files = latex_files(table for section in sections for table in section.tables)
    folder.mkdir(exist_ok=True)
    for stem, source in files.items():
        write_text(folder / f"{stem}.tex", source)
    write_text(job.output.document, latex_document(f"{folder.name}/{stem}" for stem in files))
