import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest

from stm.commands.report import report
from stm.report.methods import methods
from stm.report.screening.page import write_screening_list
from stm.study.screening import Screening, one_list


@pytest.fixture(scope="module")
def visit():
    """Open a file in Chromium, and fail on any other request, console error or dialog."""
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_page(path):
            page, requests, trouble = browser.new_page(offline=True), [], []
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: trouble.append(message.text))
            page.on("pageerror", lambda error: trouble.append(error))
            page.goto(path.as_uri())
            assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
            assert trouble == []
            return page

        yield open_page
        browser.close()


@pytest.fixture(scope="module")
def sweep(write_run, markup, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for name, skill in {"gat": 2, "gat_no_edges": 1, "knn": 1}.items():
        write_run(folder / name, {name: skill}, notes=[f"Mind {markup}"])
    (folder / "tgn").mkdir()
    (folder / "tgn" / "failed.txt").write_text("Patient MRN0001 has two beds")
    report([folder], ensembles=True)
    return folder


def test_the_page_opens_offline_with_markup_as_text(visit, sweep, markup):
    page = visit(sweep / "report.html")
    text = page.inner_text("body")
    assert text.startswith("gat was better than the baseline, logistic.")
    for shown in (f"Mind {markup}", f"origin: {markup}", f"Species: {markup}", "left out: tgn"):
        assert shown in text
    assert page.locator("h2").all_inner_texts() == page.locator("nav a").all_inner_texts()
    drawn = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 0)")
    assert drawn == [True] * len(list(sweep.glob("figures/*.svg"))) == [True] * 7
    links = page.eval_on_selector_all("figure a", "all => all.map(a => a.getAttribute('href'))")
    assert {sweep / link for link in links} == {*sweep.glob("tables/*"), *sweep.glob("figures/*")}


def test_nothing_written_holds_an_id(sweep):
    written = [*sweep.glob("*.*"), *sweep.glob("tables/*"), *sweep.glob("figures/*")]
    assert [path for path in written if "MRN" in path.read_text(encoding="utf-8")] == []


def test_figures_hold_users_text_as_text(sweep):
    words = "".join(ElementTree.parse(sweep / "figures" / "strata.svg").getroot().itertext())
    assert "onerror=alert(1)>$_{&|" in words


def test_every_table_names_its_protocol(sweep):
    assert all("prospective" in path.read_text("utf-8") for path in sweep.glob("tables/*"))


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"split": "external"}, "None was fitted or tuned"),
        ({"split": "random"}, "one patient could be in training and test"),
        ({"target": {"unit": "swab", "results_known": "sampled"}}, "scores may exceed"),
        ({"target": {"unit": "stay", "days_into_stay": 2}}, "made 2 days into the stay"),
    ],
)
def test_the_methods_follow_the_design(write_run, tmp_path, record, words):
    comparison = report([write_run(tmp_path, {}, **record)], resamples=0, page=False)
    assert words in " ".join(methods(comparison.sections[0]))


def test_a_new_report_removes_only_its_own_stale_files(write_run, sweep, tmp_path):
    folder = shutil.copytree(sweep, tmp_path / "copy")
    (folder / "figures" / "mine.svg").touch()
    runs = [
        write_run(tmp_path / str(label), {}, keep=lambda rows, y=label: rows[rows.label == y])
        for label in (0, 1)
    ]
    report(runs, folder, resamples=0)
    left = {path.name for path in folder.glob("figures/*")}
    assert left == {"mine.svg", "section1_timeline.svg", "section2_timeline.svg"}
    assert "Too few negatives" in (folder / "report.html").read_text(encoding="utf-8")


def test_the_screening_list_is_grouped_by_place_and_ranks_new_cases(visit, markup, tmp_path):
    risks = pd.DataFrame(
        [
            ("patient", markup, "10", "1", 0.5, False),
            ("patient", "007", "9", "10", 0.9, True),
            ("bed", "A", "9", "2", 0.0, False),
            ("patient", "=1+1", "9", "2", 0.7, False),
            ("patient", "lost", None, None, 0.1, False),
        ],
        columns=["subject", "subject_id", "ward_id", "room_id", "risk", "known_positive"],
    )
    others = {"bed_id": None, "screened_for": "CPE", "swab_pending": False, "last_swab": pd.NaT}
    risks = risks.assign(last_positive=risks["known_positive"], reason=markup, **others)
    alert = {"ward_id": markup, "observed": 4, "expected": 0.5}
    alerts = pd.DataFrame([alert]).assign(raised=pd.Timestamp(0), since=pd.Timestamp(0))
    found = Screening(one_list([risks], 2), "2021-03-01", "gat", [], [], alerts, [markup])
    write_screening_list(found, [markup], tmp_path / "list.html")
    page = visit(tmp_path / "list.html")
    wards = [text.removesuffix(" 2021-03-01") for text in page.locator("h2").all_inner_texts()]
    assert wards == ["2 selected, of 5", "Ward 9", "Ward 10", "Ward not recorded"]
    assert [text.split("\t")[:5] for text in page.locator(".ward tbody tr").all_inner_texts()] == [
        ["1", "2", "", "patient =1+1", "70.0%"],
        ["4", "2", "", "bed A", "<0.1%"],
        ["positive", "10", "", "patient 007", "90.0%"],
        ["2", "1", "", f"patient {markup}", "50.0%"],
        ["3", "", "", "patient lost", "10.0%"],
    ]
