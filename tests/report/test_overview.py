import pytest
import yaml
from rich.console import Console
from sklearn.metrics import roc_auc_score

from stm.commands.experiments import compose
from stm.commands.report import report, show
from stm.output import read_csv
from stm.report.overview import overview


@pytest.fixture(scope="module")
def sweep(write_run, markup, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    jobs = [(route, neighbours) for route in ("bed", markup) for neighbours in (True, False)]
    for number, (route, neighbours) in enumerate(jobs):
        skills = {"logistic": 2.0 * neighbours, "gat": 3.0 * (route == "bed")}
        job = write_run(
            folder / f"{number}_gat",
            skills,
            configuration=str(neighbours),
            targets_fingerprint=route,
        )
        config = {"data": {"route": route}, "features": {"neighbours": neighbours}, "jobs": number}
        (job / "config.yaml").write_text(yaml.safe_dump(config))
    return folder


def test_gains_are_over_the_logistic_that_knows_no_neighbours(sweep, markup):
    found = overview(report([sweep], page=False).sections)
    assert found.conditions == [{"data.route": "bed"}, {"data.route": markup}]
    assert set(found.models) == {
        "logistic (neighbours: true)",
        "gat (neighbours: true)",
        "gat (neighbours: false)",
    }
    rows = read_csv(sweep / "1_gat" / "predictions.csv").query(
        "stratum_never_positive_patients == 1"
    )
    auroc = {name: roc_auc_score(own["label"], own["risk"]) for name, own in rows.groupby("model")}
    gain = found.gains[0]["gat (neighbours: false)"].difference
    assert gain == pytest.approx(auroc["gat"] - auroc["logistic"])
    column = found.table().header.index("gat (neighbours: false)")
    assert [row[column].text.endswith("*") for row in found.table().rows] == [True, False]


def test_the_page_and_the_terminal_end_with_it_and_keep_text_as_text(sweep, markup):
    console = Console(record=True, width=120)
    show(report([sweep]), console)
    assert markup in console.export_text().partition("Gain in AUROC")[2]
    page = (sweep / "report.html").read_text()
    assert "Gain in AUROC" in page and "<img src=x" not in page
    assert "<img" not in (sweep / "figures" / "overview.svg").read_text()
    assert read_csv(sweep / "tables" / "overview.csv")["route"].tolist() == ["bed", markup]


def test_runs_on_the_same_targets_have_none(sweep):
    runs = [sweep / "0_gat", sweep / "1_gat"]
    assert overview(report(runs, sweep / ".two", page=False).sections) is None


def test_the_routes_experiment_covers_each_route_with_and_without_neighbour_features():
    jobs = compose("train", {"experiment": "routes"})
    found = {
        (job["data"]["simulation"]["only_route"], job["features"]["neighbours"]) for job in jobs
    }
    routes = ("roommate", "bed", "room", "staff")
    assert found == {(route, neighbours) for route in routes for neighbours in (True, False)}
