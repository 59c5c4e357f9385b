"""Set our figures beside the paper's."""

from offshift.display.tables import read_results
from offshift.files import write_text
from offshift.studies.gridworld.paper_tables import learner_table, paper_tables
from offshift.workflow.job import Job


def main(job: Job) -> None:
    scores = read_results(job.input.scores, "size", "win_rate")
    tables = [*paper_tables(scores), learner_table(scores)]
    write_text(job.output.tables, "\n".join(table.markdown() for table in tables if table.rows))
