import pytest
import pytrec_eval

from tests.support.running import answer


@pytest.fixture
def labels(tmp_path):
    rows = ["chelsea.jpg,a cat,2", "grass.jpg,a cat,1", "coins.jpg,<b>a rocket</b>,1"]
    (tmp_path / "labels.csv").write_text("\n".join(["file,caption,relevance", *rows]))
    return tmp_path / "labels.csv"


def test_trec_eval_reads_our_files_to_our_figures_and_we_read_them_back(indexed, labels, tmp_path):
    ours = answer(indexed.directory, "evaluate", labels, "--write-trec", tmp_path / "x")
    with (tmp_path / "x.qrels").open() as qrels, (tmp_path / "x.run").open() as run:
        judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), {"ndcg_cut.5"})
        theirs = judge.evaluate(pytrec_eval.parse_run(run))
    assert [query["ndcg_cut_5"] for query in theirs.values()] == pytest.approx(
        [query["ndcg@5"] for query in ours["queries"]]
    )
    first = [
        line for line in (tmp_path / "x.run").read_text().splitlines() if line.startswith("1 ")
    ]
    (tmp_path / "half.run").write_text("\n".join(first))
    again = answer(
        indexed.directory, "evaluate", tmp_path / "x.qrels", "--compare", tmp_path / "half.run"
    )
    lost = ours["queries"][1]["mrr"]
    assert again["mean"] == ours["mean"]
    assert again["comparison"]["mrr"] == pytest.approx(
        {"other": 0.5, "difference": -lost / 2, "low": -lost, "high": 0}
    )


def test_the_report_shows_the_worst_query_first_and_as_text(indexed, labels, tmp_path):
    answer(indexed.directory, "evaluate", labels, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.index("&lt;b&gt;a rocket") < page.index("<h3>a cat")
    assert page.count("data:image/jpeg") == 16
