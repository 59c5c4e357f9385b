import re

import pandas as pd
import pytest

from offshift.display.latex import latex_files
from offshift.display.style import figure_file
from offshift.display.tables import Table
from offshift.report.section import Section
from offshift.report.study_page import study_page
from offshift.report.study_report import Report
from offshift.report.warm_start_sections import warm_start_answer


def test_each_question_has_its_answer_then_its_picture_then_folded_tables(finished):
    page = (finished.results / "report.html").read_text()
    sections = dict(re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.S))

    assert re.findall(r'href="#(\w+)"', page) == list(sections)
    assert "The best possible is 99.52%" in sections["data"]
    del sections["logs"], sections["settings"]
    for text in sections.values():
        shown = re.sub("<details>.*?</details>", "", text, flags=re.S)
        assert re.findall("<(h2|ul|img|table)", shown) == ["h2", "ul", "img"]
        assert "<table>" in text
        words = re.sub('src="[^"]*"', "", text)
        assert not re.search("non_uniform|q_current|neural_dice|weighted_is|frozenlake|bcq", words)


def test_the_page_holds_every_figure(finished):
    sources = re.findall(r'src="([^"]*)"', (finished.results / "report.html").read_text())

    assert len(set(sources)) == len(list((finished.results / "figures").iterdir()))
    assert all(source.startswith("data:") for source in sources)


def test_a_users_text_stays_text_on_the_page():
    text = "<b>&"
    section = Section("data", "Why?", [text], {}, [Table(text, text, [text], [[text]])])

    page = study_page(Report([text], [section]), [], {"versions": {}, "settings": {"a": text}})

    assert "<b>" not in page
    assert page.count("&lt;b&gt;&amp;") == 7


@pytest.mark.parametrize(
    ("third", "answer"),
    [
        ("dice", "saves 75% of the regret of the best start that uses no data (random)"),
        ("zeta", "regret is 1 from correction ratios, 4 from random and 8 from zeros"),
    ],
)
def test_the_warm_start_has_an_answer_whichever_starts_ran(third, answer):
    starts = pd.DataFrame({"init": ["zeros", "random", third], "regret": [8, 4, 1]})

    assert answer in warm_start_answer("lake", starts)


def test_a_users_text_stays_text_in_latex():
    rows = [[r"[a_b] & \input{x} 5% top-1", "-1.0 ± 0.5"]]
    tables = [Table("On my-lake", "$", ["Step", "Gain"], rows), Table("On My_Lake", "", ["A"], [])]

    files = latex_files(tables)

    assert list(files) == ["on_my_lake", "on_my_lake_"]
    assert r"\caption{On my-lake. \$}" in files["on_my_lake"]
    row = r"{[}a\_b] \& \textbackslash{}input\{x\} 5\% top-1 & $-$1.0 $\pm$ 0.5 \\"
    assert row in files["on_my_lake"].splitlines()


def test_figures_and_tables_are_made_for_a_paper(built):
    built.run("latex", "results/quick/figures/learners.pdf")

    assert (built.results / "figures/learners.pdf").read_bytes().startswith(b"%PDF")
    inputs = re.findall(r"\\input\{(.*)\}", (built.results / "tables.tex").read_text())
    assert len(inputs) == (built.results / "report.html").read_text().count("<table>")
    assert all((built.results / f"{name}.tex").exists() for name in inputs)
    assert "FrozenLake & DICE & " in (built.results / "latex/warm_start.tex").read_text()


@pytest.mark.parametrize("suffix", ["pdf", "svg"])
def test_a_vector_figure_is_the_same_on_another_day(suffix, tmp_path, monkeypatch):
    paths = [tmp_path / f"{day}.{suffix}" for day in range(2)]
    for day, path in enumerate(paths):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(86_400 * (day + 1)))
        with figure_file(path) as figure:
            figure.subplots().plot([0, 1])

    assert paths[0].read_bytes() == paths[1].read_bytes()
