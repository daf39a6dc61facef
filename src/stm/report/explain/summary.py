"""An explanation in words, for its page and for the terminal."""

import math

from rich.table import Table
from rich.text import Text

from stm.explain.explanation import Account, Attribution, Explanation, Tracing
from stm.report.wording import count, listing, number
from stm.terminal import Terminal, printable

HYPOTHESES = (
    "These paths are hypotheses. Shared places and dates cannot prove who infected whom: the true "
    "source may never have been swabbed, or the patient may have arrived as a carrier. Test them "
    "by typing or sequencing."
)
_BASES = {
    "folds": "Each was scored by the model of its own test fold, which was not trained on it.",
    "later": "All are later than the model's training data.",
    "unseen": "As far as can be told, the model was not trained on these data.",
    "training": "The model was trained on these same targets.",
}
_FEW_CASES, _WEAK_AUROC, _IN_TERMINAL = 20, 0.6, 8


def headline(found: Attribution) -> str:
    table = found.importance.table
    luck = 2 * table["auroc_drop_sd"] / math.sqrt(found.importance.repeats["repeat"].nunique() or 1)
    clear = table["feature"][table["auroc_drop"] > luck.clip(lower=0.001)]
    if clear.empty or not _dependable(found):
        return f"These data do not show which features help {found.model}"
    where = " on its own training data" if found.basis == "training" else ""
    return f"What helps {found.model} most{where}: {listing(list(clear[:3]))}"


def scope(found: Attribution) -> str:
    auroc = number(found.importance.auroc) or "undefined"
    return (
        f"Measured on {count(found.targets, 'target')}, {found.positives:,} of them positive. "
        f"{_BASES[found.basis]} With nothing shuffled, AUROC is {auroc} and log loss is "
        f"{number(found.importance.log_loss)}."
    )


def cautions(found: Attribution) -> list[str]:
    said = []
    if found.basis == "training":
        said.append(
            "Training rows flatter the scores, and make what the model has memorised look "
            "important. For held-out targets, give the run's whole folder or another cohort."
        )
    if _cases(found) < _FEW_CASES:
        said.append("With so few positives or negatives, the order of features is largely chance.")
    elif found.importance.auroc < _WEAK_AUROC:
        said.append("The model does little better than guessing, so its features say little.")
    if found.importance.repeats.empty:
        said.append("This model's `view` holds no table of features, so none can be shuffled.")
    return said + found.notes


def path_headline(tracing: Tracing) -> str:
    if not tracing.paths:
        return f"No path leads from a known carrier to patient {tracing.patient}"
    return f"Hypotheses: how the organism may have reached patient {tracing.patient}"


def path_scope(tracing: Tracing) -> str:
    known = f"what was known at 00:00 on {tracing.as_of}" if tracing.as_of else "all the records"
    if not tracing.paths:
        return (
            f"From {known}, no ward, room, bed or staff member links the patient to an earlier "
            "carrier. That is to be expected of a patient who was positive on arrival."
        )
    if positive := tracing.paths[0].steps[-1].positive_on:
        return f"The patient's first positive swab was on {positive}. From {known}."
    return f"The patient has no known positive swab, so these are only exposures. From {known}."


def risk_headline(account: Account) -> str:
    return f"Patient {account.patient} had a risk of {account.risk:.1%} on {account.day}"


def points(part: float) -> str:
    return number(100 * part, 1)


def share(weight: float) -> str:
    return "<1%" if weight < 0.01 else f"{weight:.0%}"


def show(explanation: Explanation) -> None:
    console = Terminal()
    say = console.say
    if found := explanation.features:
        say(headline(found), "bold")
        say(scope(found))
        for note in cautions(found):
            say(f"Note: {note}", "yellow")
        table = Table("Shuffled feature", "Fall in AUROC (SD)", "Rise in log loss (SD)", box=None)
        table.columns[0].overflow = "fold"
        for name, *scores in found.importance.table.values[: min(found.shown, _IN_TERMINAL)]:
            table.add_row(Text(printable(name)), _spread(*scores[:2]), _spread(*scores[2:]))
        console.print(table)
    if account := explanation.account:
        say(risk_headline(account), "bold")
        for row in account.table.itertuples():
            say(f"{points(row.part):>5}  {row.reason}")
    if tracing := explanation.tracing:
        say(path_headline(tracing), "bold")
        say(path_scope(tracing))
        for path in tracing.paths:
            say(f"{share(path.weight):>5}  {path}")
        for note in [HYPOTHESES] * bool(tracing.paths) + tracing.notes:
            say(f"Note: {note}", "yellow")
    if explanation.output_dir is not None:
        say(f"Results: {explanation.output_dir / 'explain.html'}")


def _spread(mean: float, deviation: float) -> str:
    return "" if math.isnan(mean) else f"{number(mean)} ({number(deviation)})"


def _cases(found: Attribution) -> int:
    return min(found.positives, found.targets - found.positives)


def _dependable(found: Attribution) -> bool:
    return _cases(found) >= _FEW_CASES and found.importance.auroc >= _WEAK_AUROC
