import pytest

from stm.commands.report import report
from stm.report.verdict import verdict


@pytest.fixture
def found(write_run, tmp_path):
    def find(skills, **options):
        return verdict(report([write_run(tmp_path, skills, **options)], page=False).sections[0])

    return find


@pytest.mark.parametrize(
    ("skills", "headline"),
    [
        ({"gat": 3}, "gat was better than the baseline, logistic."),
        ({"gat": 0}, "A simple baseline won: gat was worse than the baseline, logistic."),
        ({"gat": 1, "last_result": 3}, "A simple baseline won: gat was worse than the baseline, l"),
        ({"gat": 1.1}, "gat was no better than the baseline, logistic"),
        ({"logistic": 2}, "logistic was better than the baseline, last_result."),
        ({"gat": 0, "logistic": -2, "last_result": -2}, "no better than chance"),
    ],
)
def test_the_headline_follows_the_paired_interval(found, skills, headline):
    assert headline in found(skills).headline


def test_a_classic_winner_is_not_hidden_behind_a_graph_model(found):
    result = found({"gat": 1, "knn": 3})
    assert result.headline.startswith("knn was better")
    assert "gat, was worse than the best classic model, knn" in " ".join(result.details)


def test_a_control_is_judged_against_its_model_and_never_leads(found):
    result = found({"gat": 2, "gat_no_edges": 5, "gat_no_memory": 0})
    assert result.headline.startswith("gat was better")
    assert "worse than gat_no_edges; better than gat_no_memory" in result.details[-1]


@pytest.mark.parametrize(("kept", "words"), [(0, "judge any model"), (4, "compare the models")])
def test_too_few_positives_come_first(found, kept, words):
    result = found({"gat": 9}, keep=lambda rows: rows[rows.label.cumsum() * rows.label <= kept])
    assert result.headline.startswith(f"Too few positives to {words}: {kept} positives")
    assert "was better than the baseline" not in " ".join(result.details)


def test_the_best_of_many_needs_more_than_a_lucky_interval(write_run, tmp_path):
    def headline(rivals, resamples=1000):
        skills = {"gat": 1.7} | {f"rival{number}": 1 for number in range(rivals)}
        run = write_run(tmp_path, skills)
        return verdict(report([run], resamples=resamples, page=False).sections[0]).headline

    assert headline(0) == "gat was better than the baseline, logistic."
    assert "no better than the baseline" in headline(7)
    assert "may be chance" in headline(7, resamples=200)
