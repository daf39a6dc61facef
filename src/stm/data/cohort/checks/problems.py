"""Running every check."""

from stm.data.cohort.checks import dates, ids, labels, reading, stays
from stm.data.cohort.checks.finding import Finding
from stm.data.cohort.cohort import Cohort

# What can inflate a score comes first, and plain bookkeeping last.
_CHECKS = (
    labels.giveaway_features,
    labels.too_few_results,
    ids.near_matches,
    ids.strangers,
    ids.suspect_ids,
    ids.unmatched,
    dates.mistyped_years,
    dates.reported_before_sampled,
    stays.swabs_outside_stays,
    stays.overlapping_stays,
    stays.shared_beds,
    labels.conflicting_results,
    reading.unknown_sites,
    reading.assumed_encoding,
    reading.rare_categories,
    reading.words_among_numbers,
    reading.unread,
    reading.rows_left_out,
)


def find_problems(cohort: Cohort) -> list[Finding]:
    """What looks wrong in the cohort, and what of its files went unused. Changes nothing."""
    return [finding for check in _CHECKS for finding in check(cohort)]
