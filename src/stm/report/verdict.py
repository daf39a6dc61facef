"""What a comparison found, in plain words that claim no more than its intervals allow."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stm.evaluation.scores import holm
from stm.report.comparison import WITHIN, Section
from stm.report.wording import count, in_prose, listing, number

TOO_FEW = 10  # below this many positives, no ranking is offered
FEW = 30
_VERBS = {1: "better", -1: "worse", 0: "not clearly better"}


@dataclass(frozen=True)
class Verdict:
    headline: str
    details: list[str]
    cautions: list[str]


def verdict(section: Section) -> Verdict:
    overall = section.metric(section.leader)
    rarer, kind = min((overall.positives, "positive"), (overall.n - overall.positives, "negative"))
    scarce = f"Too few {kind}s"
    among = f"{count(rarer, kind)} among {count(overall.n, 'test target')}"
    cautions = list(section.notes)
    if np.isnan(overall.value):
        return Verdict(f"{scarce} to judge any model: {among}.", ["AUROC is undefined."], cautions)

    details = [*_scores(section), *_new_cases(section), *_classic(section), *_controls(section)]
    if rarer < TOO_FEW:
        headline = f"{scarce} to compare the models: {among}."
        details.insert(0, f"Treat every score as an anecdote. {_headline(section, trusted=False)}")
        return Verdict(headline, details, cautions)
    if rarer < FEW:
        cautions.insert(0, f"{scarce} for a firm conclusion: {among}.")
    aligned = section.scores.aligned
    if (carriers := len(np.unique(aligned.group[aligned.label == 1]))) < TOO_FEW:
        cautions.append(
            f"The test positives come from only {count(carriers, 'subject')}, "
            "so the intervals are probably too narrow."
        )
    return Verdict(_headline(section, trusted=True), details, cautions)


def _headline(section: Section, trusted: bool) -> str:
    leader, baseline = section.leader, section.baseline
    if baseline is None:
        return f"{leader} was tested with no baseline beside it."
    gap = section.difference(leader, baseline)
    if gap.difference < 0:
        if trusted and section.lead(leader, baseline) < 0:
            return f"A simple baseline won: {leader} was worse than the baseline, {baseline}."
        return f"A simple baseline won: {leader} was no better than the baseline, {baseline}."
    untested = np.isnan(gap.ci_low) or (gap.ci_low > 0 and _too_few_resamples(section))
    if gap.difference > 0 and (untested or not trusted):
        return f"{leader} scored above the baseline, {baseline}, but that may be chance."
    if gap.ci_low > 0 and _survives_selection(section):
        if min(section.metric(leader, metric).ci_low for metric in ("auroc", WITHIN)) <= 0.5:
            return f"{leader} scored above the baseline, {baseline}, but no better than chance."
        if not all(
            section.difference(leader, name, metric=WITHIN).ci_low > 0 for name in section.baselines
        ):
            return f"{leader} scored above the baseline, {baseline}, but not clearly within folds."
        return f"{leader} was better than the baseline, {baseline}."
    return f"{leader} was no better than the baseline, {baseline}."


def _too_few_resamples(section: Section) -> bool:
    """Whether even the smallest possible p-value would fail once it is adjusted."""
    return 2 * len(section.candidates) / (section.resamples + 1) >= 0.05


def _survives_selection(section: Section) -> bool:
    """The best of many models beats a baseline by luck more often than one model does."""
    names = section.candidates
    if len(names) == 1 or section.baseline is None:
        return True
    p_values = np.array([section.difference(name, section.baseline).p_value for name in names])
    return bool(holm(p_values)[names.index(section.leader)] < 0.05)


def _scores(section: Section) -> Iterator[str]:
    leader, baseline = section.leader, section.baseline
    own = section.metric(leader)
    text = (
        f"On {count(own.n, 'test target')} ({own.positives:,} positive), "
        f"{leader} had an AUROC of {in_prose(own.value, own)}"
    )
    if baseline is None:
        yield f"{text}."
        return
    gap = section.difference(leader, baseline)
    yield (
        f"{text} and {baseline} {number(section.metric(baseline).value)}: "
        f"a paired difference of {in_prose(gap.difference, gap)}."
    )
    if len(section.record["folds"]) > 1:
        yield f"Within folds, {_against_best_baseline(section, 'all')}."
    if len(section.candidates) > 1:
        yield (
            f"{leader} is the best of {len(section.candidates)} models on these same targets, "
            "which flatters it."
        )
    if gap.ci_low > 0 and _too_few_resamples(section):
        yield f"{count(section.resamples, 'resample')} cannot test its lead: use more."
    elif gap.ci_low > 0 and not _survives_selection(section):
        yield "Allowing for that choice, its lead over the baseline is not significant."
    if all(section.metric(name).ci_low <= 0.5 for name in section.singles):
        yield "No model was clearly better than chance, which is an AUROC of 0.5."


def _new_cases(section: Section) -> Iterator[str]:
    strata, leader = section.scores.aligned.strata, section.leader
    stratum = next((s for s in ("never_positive_patients", "never_positive") if s in strata), None)
    if stratum is None or section.baseline is None or strata[stratum].all():
        return
    own = section.metric(leader, stratum=stratum)
    who = "patients" if stratum.endswith("patients") else "subjects"
    among = f"Among {who} never positive before ({own.positives:,} of {own.n:,} targets positive)"
    if min(own.positives, own.n - own.positives) < TOO_FEW:
        yield f"{among}, there are too few cases to compare the models."
        return
    yield f"{among}, and within folds, {_against_best_baseline(section, stratum)}."


def _against_best_baseline(section: Section, stratum: str) -> str:
    def score(name: str) -> float:
        return section.metric(name, WITHIN, stratum).value

    leader, rival = section.leader, max(section.baselines, key=score)
    gap = section.difference(leader, rival, stratum, WITHIN)
    if np.isnan(gap.difference):
        return "there is nothing to compare, as no fold holds both classes"
    return (
        f"{leader} scored {number(score(leader))} and {rival} {number(score(rival))}: "
        f"a difference of {in_prose(gap.difference, gap)}"
    )


def _classic(section: Section) -> Iterator[str]:
    classic = [name for name in section.singles if section.models[name].family == "classic"]
    deep = section.graph_leader
    if deep is None or not classic:
        return
    rival = section.ranked(classic)[0]
    if (deep, rival) != (section.leader, section.baseline):
        gap = section.difference(deep, rival)
        verb = _VERBS[section.lead(deep, rival)]
        yield (
            f"The best neural or graph model, {deep}, was {verb} than the best classic model, "
            f"{rival}: a difference of {in_prose(gap.difference, gap)}."
        )


def _controls(section: Section) -> Iterator[str]:
    if section.models[top := section.ranked(section.singles)[0]].variant_of:
        value = number(section.metric(top).value)
        yield f"The highest AUROC, {value}, was that of an ablation or control, {top}."
    for base in dict.fromkeys(base for _, base in section.variants):
        verdicts: dict[str, list[str]] = {}
        for variant in (name for name, parent in section.variants if parent == base):
            verb = _VERBS[-section.lead(variant, base)]
            verdicts.setdefault(verb, []).append(variant)
        clauses = [f"{verb} than {listing(names)}" for verb, names in verdicts.items()]
        yield f"Against its ablations and controls, {base} was {'; '.join(clauses)}."
