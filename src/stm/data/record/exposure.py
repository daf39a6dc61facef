"""Who was exposed to what, day by day: the one table behind every route of transmission."""

import numpy as np
import pandas as pd

from stm.data.cohort.time_rule import DAY, day_of
from stm.data.record.census import PLACE, days_of
from stm.data.record.entities import PATIENT
from stm.data.record.record import Record

_BRIEF = 0.25
"""The share of a day given to a stay that starts and ends on one bare date."""


def presence(record: Record) -> pd.DataFrame:
    """A row for each day of each stay, with `entity`, `day`, `stay`, its place, the `share` of the
    day that it covers, and whether the patient `leaves`. Each row is known on the next day.

    A patient with no stay is where `record.census` puts them.
    """
    stays = record.stays
    start, end = stays["start"].to_numpy(), stays["end"].to_numpy()
    stop = np.maximum(-(-end // DAY), start // DAY + 1)
    stay, day = days_of(start // DAY, np.minimum(stop, record.horizon + 1))
    share = (np.minimum(end[stay], (day + 1) * DAY) - np.maximum(start[stay], day * DAY)) / DAY
    staying = pd.DataFrame({name: stays[name].to_numpy()[stay] for name in ("entity", *PLACE)})
    staying = staying.assign(
        day=day, stay=stay, share=np.where(share > 0, share, _BRIEF), leaves=day == stop[stay] - 1
    )
    swabs = record.swabs[record.entities.kind[record.swabs["entity"]] == PATIENT]
    seen = [swabs[swabs["stay"] < 0].sort_values(["time", *PLACE])]
    if len(seen[0]):
        seen.insert(0, record.census[record.census["stay"] < 0])
    sighted = pd.concat(seen)[["entity", "day", "stay", *PLACE]].drop_duplicates(
        ["entity", "day"], keep="last"
    )
    return record.complete(
        pd.concat([staying, sighted.assign(share=1.0, leaves=False)], ignore_index=True)
    )


def exposure(record: Record) -> pd.DataFrame:
    """A row for each `patient`, `day` and `link`: a ward, room, bed or staff member, whose kind is
    the route. `share` is that of the day, and 1 for staff. Each row is known on the next day."""
    present, contacts = record.view(presence), record.cohort.contacts
    met = {
        "patient": record.entities.codes("patient", contacts),
        "day": day_of(contacts["contact_at"]),
        "link": record.entities.codes("staff", contacts),
    }
    places = present.rename(columns={"entity": "patient"})
    parts = [
        places.loc[places[level] >= 0, ["patient", "day", level, "share", "leaves"]].rename(
            columns={level: "link"}
        )
        for level in PLACE
    ]
    staff = pd.DataFrame(met).drop_duplicates().assign(share=1.0, leaves=False)
    return pd.concat([*parts, staff], ignore_index=True)
