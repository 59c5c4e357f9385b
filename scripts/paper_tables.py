"""Set our figures beside the paper's."""

from offshift.display.tables import read_results
from offshift.files import write_text
from offshift.studies.gridworld.paper_tables import paper_tables
from offshift.workflow.job import Job


def main(job: Job) -> None:
    tables = paper_tables(read_results(job.input.scores, "size", "win_rate"))
    write_text(job.output.tables, "\n".join(table.markdown() for table in tables))
