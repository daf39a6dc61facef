"""From a log of admissions, transfers and discharges to stays."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from stm.data.options import ReadOptions
from stm.data.parsing.cells import distinct, read_text
from stm.data.parsing.headers import override
from stm.data.parsing.table import Table, quote
from stm.data.parsing.times import read_times
from stm.data.parsing.words import VOCABULARY, distinct_meanings, meaning_of
from stm.data.schema import PLACE
from stm.errors import InputError, UnknownHeaders

_KINDS = list(VOCABULARY["event"])
ADMIT, TRANSFER, DISCHARGE, _CANCELS, NO_MOVE = 0, 1, 2, 3, 6
"""Positions in `_KINDS`. Each of the first three is cancelled by the one `_CANCELS` further on."""
_CODED = ["patient_id", *PLACE, "admission_id"]
_ELSEWHERE = ("home", "discharge", "discharged", "died", "deceased")


def stays_from_moves(tables: dict[str, Table], options: ReadOptions) -> None:
    moves = tables.pop("moves")
    if not moves.source.headers:
        return
    if tables["stays"].source.headers:
        raise InputError(
            f"{moves.source.name} and {tables['stays'].source.name} both say where patients were."
            "\nKeep one: data.tables.stays=null, or data.tables.moves=null."
        )
    names = _encode(moves, options)
    pa.default_memory_pool().release_unused()
    moves.drop((moves.cells["event"] == NO_MOVE).to_numpy(), "that move nobody")
    _sort(moves)
    _cancel(moves)
    _break_ties(moves)

    cells = moves.cells
    patient, kind = cells["patient_id"].to_numpy(), cells["event"].to_numpy()
    followed = np.append(patient[1:] == patient[:-1], False)[: len(cells)]
    was_in = np.roll(followed & (kind != DISCHARGE), 1)
    if "event" in moves.source.headers:
        moves.count(
            (was_in & (kind == ADMIT)).sum(), "admissions that also end a stay with no discharge"
        )
        moves.count((~was_in & (kind == TRANSFER)).sum(), "transfers with no admission before them")
    elif not (kind == DISCHARGE).any():
        moves.count((~followed).sum(), "left open, since no row has a blank place for a discharge")
    cells["end"] = cells["moved_at"].shift(-1).where(followed)
    if "admission_id" in cells:
        known = cells["admission_id"].where(cells["admission_id"] >= 0)
        admission = np.cumsum(~was_in | (kind == ADMIT))
        cells["admission_id"] = known.groupby(admission).ffill().fillna(-1).astype(np.int32)
    if idle := int((~was_in & (kind == DISCHARGE)).sum()):
        moves.source.left_out["discharges of a patient who was not in"] = idle
    arrivals = np.flatnonzero(kind != DISCHARGE)
    moves.source.rows = moves.source.rows[arrivals]
    moves.cells = cells = cells.take(arrivals).reset_index(drop=True)
    for name, values in names.items():
        cells[name] = pd.Categorical.from_codes(cells[name], values)
    moves.cells = cells.drop(columns="event").rename(columns={"moved_at": "start"})
    headers = moves.source.headers
    headers["start"] = headers["end"] = headers.pop("moved_at")
    moves.derived |= {"start", "end"}
    tables["stays"] = moves


def _encode(moves: Table, options: ReadOptions) -> dict[str, pd.Index]:
    """Put small numbers in place of the cells, and return the words that they stand for."""
    times, names = read_times(moves, "moved_at", options), {}
    moves.refuse(times.isna(), "moved_at", "the row has no time", "Fill it in, or remove the row.")
    moves.cells["moved_at"] = times
    for name in moves.cells.columns.intersection(_CODED):
        codes, text = distinct(moves.cells[name], options)
        if name == "patient_id":
            blank = text.isna().to_numpy()[codes]
            moves.refuse(blank, name, "the row has no patient_id", "Fill it in, or remove the row.")
        merged, names[name] = pd.factorize(text)
        moves.cells[name] = merged.astype(np.int32)[codes]
    if "event" in moves.cells:
        meanings, codes = distinct_meanings(moves, "event", options)
        kind = pd.Index(_KINDS).get_indexer(meanings).astype(np.int8)[codes]
        moves.refuse(kind < 0, "event", "the row has no event", "Fill it in, or remove the row.")
    else:
        _refuse_unnamed_events(moves, options)
        places = moves.cells.filter(PLACE)
        gone = (places < 0).all(axis=1) & (not places.empty)
        for name in places.columns[:1]:
            gone |= places[name].isin(np.flatnonzero(names[name].str.lower().isin(_ELSEWHERE)))
        kind = np.where(gone, DISCHARGE, TRANSFER).astype(np.int8)
    moves.cells["event"] = kind
    return names


def _refuse_unnamed_events(moves: Table, options: ReadOptions) -> None:
    """Read as arrivals, discharges would keep everyone in their bed for good."""
    for header, cells in moves.spare.items():
        events = read_text(cells.head(1000), options).map(
            partial(meaning_of, column="event"), "ignore"
        )
        if events.notna().mean() > 0.5 and (events == "discharge").any():
            raise UnknownHeaders(
                f"{moves.source.name}, column {quote(header)} seems to hold the events.\n"
                f"Say so with {override('data.columns.event', header)}, or list it in data.ignore."
            )
    moves.spare = {}


def _same_moment(cells: pd.DataFrame) -> np.ndarray:
    """Whether each row has the patient and time of the one before it."""
    patient, time = cells["patient_id"].to_numpy(), cells["moved_at"].to_numpy()
    return np.append(False, (patient[1:] == patient[:-1]) & (time[1:] == time[:-1]))[: len(cells)]


def _sort(moves: Table) -> None:
    """By patient and time, without repeats. Rows of one moment stay in the file's order."""
    time = moves.cells["moved_at"].to_numpy()
    order = np.argsort(moves.cells["patient_id"].to_numpy(), kind="stable")
    late = (np.diff(time[order]) < np.timedelta64(0)) & (
        np.diff(moves.cells["patient_id"].to_numpy()[order]) == 0
    )
    if late.any():
        order = np.lexsort((time, moves.cells["patient_id"].to_numpy()))
    moves.keep(order, "")
    again = _same_moment(moves.cells)
    tied = moves.cells[again | np.roll(again, -1)].filter([*_CODED, "moved_at", "event"])
    again[tied.index] = tied.duplicated()
    moves.drop(again, "repeated")
    moves.count(late.sum(), "earlier than the patient's row above, and put in order")


def _cancel(moves: Table) -> None:
    """A cancellation undoes the patient's last event of its kind that is no later than it."""
    cells = moves.cells
    cancels = cells["event"] >= _CANCELS
    if not cancels.any():
        return
    key = cells["patient_id"].astype(np.int64) * _CANCELS + cells["event"] % _CANCELS
    rows = cells[["moved_at"]].assign(key=key, cancels=cancels)[key.isin(key[cancels])]
    # Where the wrong event and its correction share a time, the wrong one was sent first.
    rows = rows.assign(first=-rows.index).sort_values(["key", "moved_at", "cancels", "first"])
    standing: dict[int, list[int]] = {}
    undone, idle = np.zeros((2, len(cells)), bool)
    for row, of, undoes in zip(rows.index, rows["key"], rows["cancels"], strict=True):
        if not undoes:
            standing.setdefault(of, []).append(row)
        elif standing.get(of):
            undone[[row, standing[of].pop()]] = True
        else:
            idle[row] = True
    moves.drop(idle, "cancellations with nothing to cancel")
    moves.drop(undone[~idle], "cancelled events and their cancellations")


def _break_ties(moves: Table) -> None:
    """At one moment, a patient who is in leaves before coming back, and one who is out comes in
    before leaving. Transfers keep the file's order."""
    cells, again = moves.cells, _same_moment(moves.cells)
    if not again.any():
        return
    moment, kind = np.cumsum(~again) - 1, cells["event"].to_numpy()
    comes, goes = (np.bincount(moment, kind == each) for each in (ADMIT, DISCHARGE))
    patient = cells["patient_id"].to_numpy()[~again]
    after = pd.Series(comes >= goes, dtype="float32").mask((comes == goes) & (goes > 0))
    was_in = after.groupby(patient).ffill().groupby(patient).shift().to_numpy() == 1

    rows = np.flatnonzero(again | np.roll(again, -1))
    moment, kind = moment[rows], kind[rows]
    turn = pd.Series(kind).groupby([moment, kind]).cumcount().to_numpy()
    admitted = pd.Series(kind == ADMIT).groupby(moment).cumsum().to_numpy()
    leaves_first = was_in[moment] | (goes > comes)[moment]
    rank = np.select(
        [kind == ADMIT, kind == DISCHARGE, leaves_first & (admitted == 0)],
        [3 * turn, 3 * turn + np.where(leaves_first, -1, 2), -2],
        1,
    )
    order = np.arange(len(cells))
    order[rows] = rows[np.lexsort((rank, moment))]
    moves.keep(order, "")
