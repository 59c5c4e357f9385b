"""Ways in which a run could succeed with old results. test_random_histories.py combines them."""

import os
import shutil

import pytest
from tiny_study import TABLE, Ingredients

OTHER = Ingredients(gamma=True)


def test_a_failure_does_not_pass_on_the_next_try(tiny, clean):
    tiny.write(OTHER)
    failing = {"TROUBLE": "build_world before error"}

    for _ in range(2):
        tiny.build("--keep-going", env=failing, succeeds=False)
    tiny.build()

    assert tiny.table() == clean(OTHER).table() != clean(Ingredients()).table()


def test_two_folders_that_share_results_each_get_their_own_table(tiny, clean):
    other = clean(OTHER).copy(tiny.root.with_name("other"))
    other.results, other.named = tiny.results, str(tiny.results)

    other.build()
    assert tiny.table() == clean(OTHER).table()
    tiny.build()
    assert tiny.table() == clean(Ingredients()).table()


def test_a_copied_results_folder_is_not_trusted(tiny, clean):
    shutil.rmtree(tiny.results)
    shutil.copytree(clean(OTHER).results, tiny.results)

    assert "build_world" in tiny.stale()


@pytest.mark.parametrize("edited", ["pond_class", "pond_file", "runner"])
def test_an_edit_that_no_import_leads_to_rebuilds(tiny, edited):
    tiny.write(Ingredients().toggled(edited))

    assert "build_world" in tiny.stale()


def test_comments_and_docstrings_rebuild_nothing(tiny):
    tiny.write(Ingredients(), remark="Other words.")
    for file in ("scripts/make_logs.py", "rules/ope.smk"):
        path = tiny.root / file
        path.write_text(path.read_text().replace('"""Log ', '"""Record ') + "# A remark.\n")

    assert "Nothing to be done" in tiny.build()


def test_a_deleted_intermediate_and_a_table_cut_short_are_rebuilt(tiny):
    os.truncate(tiny.results / TABLE, len(tiny.table()) - 9)
    assert tiny.stale() == {"tabulate_estimates"}

    (tiny.results / "ope/pond/seed1/behavior.parquet").unlink()
    assert tiny.stale() == {"make_logs", "estimate_values", "tabulate_estimates"}


def test_code_edited_during_a_run_fails_it_even_without_hooks(tiny):
    (tiny.results / TABLE).unlink()

    output = tiny.build("--no-hooks", env={"TROUBLE": "gather_rows after edit"}, succeeds=False)

    assert output.splitlines()[-1].startswith("error: The results are not current")
    assert "src/offshift/seeds.py" in output.splitlines()[-1]


def test_a_file_that_another_writer_put_in_place_is_not_vouched_for(tiny):
    (tiny.results / TABLE).unlink()

    with tiny.waiting_in("gather_rows after") as process:
        (tiny.results / TABLE).write_text("The work of a killed run's job")

    assert f"{TABLE} has changed since it was made" in process.communicate()[0]
    assert process.returncode == 2


def test_a_job_of_an_ended_run_puts_nothing_in_place(tiny):
    (tiny.results / TABLE).unlink()

    with tiny.waiting_in("gather_rows before", "--keep-incomplete") as process:
        shutil.rmtree(next(tiny.results.glob(".offshift/run-*")))

    process.communicate()
    assert "has ended" in (tiny.results / "job_logs/tabulate_estimates.log").read_text()
    assert not (tiny.results / TABLE).exists()
