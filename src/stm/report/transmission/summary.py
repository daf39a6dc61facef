"""A fitted transmission model in plain words, for its page and for the terminal."""

import pandas as pd
from scipy.stats import binom

from stm.report.alerts import alert_sentence, long_date, ward_name
from stm.report.wording import count, listing
from stm.terminal import Terminal
from stm.transmission.estimates import FEW, FEWEST_DRAWS, LARGEST_R_HAT, SHARE, TransmissionFit

ROUTE_NAMES = {
    "roommate": "room-mates",
    "ward": "the ward as a whole",
    "staff": "staff",
    "bed": "beds",
    "room": "rooms",
    "background": "sources that the records do not show",
}
SURE = 0.9
"""The posterior chance at which one route is called larger than another."""
_APART, _IMPLAUSIBLE = 1.2, 0.03
UNNAMED = "(a small ward)"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def shareable(fit: TransmissionFit, table: pd.DataFrame) -> pd.DataFrame:
    wards = table["ward_id"]
    return table.assign(ward_id=wards.mask(wards.isin(fit.small_wards), UNNAMED))


def contenders(fit: TransmissionFit) -> list[str]:
    """The route with the largest share, and those that it is not clearly above."""
    routes = fit.routes["route"].tolist()
    shares = fit.draws[[SHARE + route for route in routes]].dropna().to_numpy()
    below = (shares[:, :1] > shares).sum(0) >= SURE * max(len(shares), 1)
    return [route for route, clear in zip(routes, below, strict=True) if not clear]


def headline(fit: TransmissionFit) -> str:
    current = shareable(fit, fit.alerts[fit.alerts["ended"].isna()])
    if len(current):
        wards = listing([ward_name(ward) for ward in current["ward_id"]])
        return f"More patients are turning positive than expected on {wards}"
    imported, acquired = fit.cases[["imported", "acquired"]].mean()
    origin = "came with the patients" if imported > acquired else "were acquired here"
    most = "Most cases" if max(imported, acquired) > 0.5 else "Many cases"
    return f"{most} {origin}, and no ward has an alert now"


def answers(fit: TransmissionFit) -> list[str]:
    alerts = shareable(fit, fit.alerts)
    said = [alert_sentence(alert) for alert in alerts[alerts["ended"].isna()].itertuples()]
    if past := int(alerts["ended"].notna().sum()):
        said.append(
            f"{count(past, 'earlier alert')} ended, the last on {long_date(alerts['ended'].max())}."
        )
    estimates = fit.parameters.set_index("parameter")
    arriving, acquired = estimates.loc["importation"], estimates.loc["acquisitions"]
    cases = fit.cases[["imported", "acquired", "false_positive"]].sum().round().astype(int)
    mistaken = f", and {cases['false_positive']:,} had a false positive" * bool(
        cases["false_positive"]
    )
    return [
        *said,
        f"{_with_interval(arriving['estimate'], arriving)} of new patients arrive as carriers."
        if fit.arrivals >= FEW
        else f"With {count(fit.arrivals, 'arrival')} since swabbing began, importation is unknown.",
        f"Of {count(len(fit.cases), 'patient')} found positive, about {cases['imported']:,} came "
        f"with it or had it from the start, {cases['acquired']:,} acquired it here{mistaken}. "
        f"Counting those that no swab found, there were {acquired['ci_low']:,.0f} to "
        f"{acquired['ci_high']:,.0f} acquisitions.",
        _routes(fit),
    ]


def _with_interval(value: float, row: pd.Series) -> str:
    return f"{percent(value)} (95% interval {percent(row['ci_low'])} to {percent(row['ci_high'])})"


def _routes(fit: TransmissionFit) -> str:
    leading, top = contenders(fit), fit.routes.iloc[0]
    if len(fit.routes) == 1:
        return "The records show no contacts between patients, so no route can be named."
    if len(leading) == 1 and fit.routes["r_hat"].max() > _APART:
        return "The chains disagree about the routes, so none is named."
    if len(leading) == 1:
        return (
            f"The largest share of acquisitions comes from {ROUTE_NAMES[top['route']]}: "
            f"{_with_interval(top['share'], top)}."
        )
    said = (
        "These data cannot tell which route matters most: "
        f"{', '.join(ROUTE_NAMES[route] for route in leading[:-1])} or {ROUTE_NAMES[leading[-1]]}."
    )
    if len(leading) == len(fit.routes):
        return said
    joint = fit.draws[[SHARE + route for route in leading]].dropna().sum(axis=1)
    bounds = joint.quantile([0.025, 0.975]).set_axis(["ci_low", "ci_high"])
    return f"{said} Together they account for {_with_interval(joint.mean(), bounds)}."


def convergence(fit: TransmissionFit) -> str:
    both = pd.concat([fit.parameters, fit.routes])
    facts = (
        f"the largest R-hat is {both['r_hat'].max():.2f}, and the fewest effective draws are "
        f"{both['effective_draws'].min():,.0f}"
    )
    if fit.converged:
        return f"The inference converged: {facts}."
    return (
        f"The inference has not converged: {facts}, where at most {LARGEST_R_HAT} and at least "
        f"{FEWEST_DRAWS} are wanted. That leaves {count(len(fit.unsettled), 'estimate')} rough, "
        "with intervals that may be too narrow. parameters.csv and routes.csv say which; a larger "
        "draws=N runs longer."
    )


def _weeks_outside(fit: TransmissionFit) -> int:
    weeks = fit.weeks
    return int((~weeks["positives"].between(weeks["ci_low"], weeks["ci_high"])).sum())


def fits_poorly(fit: TransmissionFit) -> bool:
    return bool(binom.sf(_weeks_outside(fit) - 1, len(fit.weeks), 0.05) < 0.01)


def reproduction(fit: TransmissionFit) -> str:
    weeks = fit.weeks
    verdict = (
        "That is too few: something varies that the model holds constant, so its intervals may be "
        "too narrow."
        if fits_poorly(fit)
        else "That is as many as a sound model would have."
    )
    return (
        f"The model expects {weeks['expected'].sum():,.0f} positive swabs, and there were "
        f"{weeks['positives'].sum():,}. In {len(weeks) - _weeks_outside(fit):,} of "
        f"{count(len(weeks), 'week')} the count lies within its 95% interval. {verdict}"
    )


def cautions(fit: TransmissionFit) -> list[str]:
    said = [convergence(fit)] * (not fit.converged) + [reproduction(fit)] * fits_poorly(fit)
    if fit.draws["false_positives"].mean() > _IMPLAUSIBLE:
        said.append(
            "Few laboratories have so many false positives. Those here are more likely brief "
            "carriage, which the model cannot tell from error when other carriage lasts."
        )
    return said + fit.notes


def show(fit: TransmissionFit) -> None:
    console = Terminal()
    console.say(headline(fit), "bold")
    for sentence in answers(fit) + [convergence(fit)] * fit.converged:
        console.say(sentence)
    for note in cautions(fit):
        console.say(f"Note: {note}", "yellow")
    if fit.output_dir is not None:
        console.say(f"Results: {fit.output_dir / 'transmission.html'}")
