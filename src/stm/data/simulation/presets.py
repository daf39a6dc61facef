"""The named hospitals."""

from stm.data.simulation.hospital import Hospital

PRESETS = {
    # A long-term care unit of the size that Geissbuhler et al. (2025) studied.
    "paper": Hospital(
        room_sizes=(1, 1, 1, 1, 2, 2, 2, 2, 2),
        stay_days=550,
        stay_spread=0.9,
        occupancy=0.96,
        transfer_rate=0.002,
        importation=0.35,
        carriage_days=70,
        roommate_rate=0.008,
        bed_rate=0.004,
        room_rate=0.003,
        staff_rate=0.006,
        background_rate=0.0035,
        bed_shedding=0.1,
        room_shedding=0.05,
        screen_every=14,
        routine_swabs=0.8,
        transfer_swabs=0.9,
        discharge_swabs=0.9,
        bed_swabs=0.7,
        room_swabs=0.7,
        cleaning_swabs=0.8,
        sites=3,
    ),
    "hospital": Hospital(
        days=365,
        wards=5,
        beds_per_ward=25,
        room_sizes=(1, 1, 1, 2, 2, 2, 4, 4, 4, 4),
        stay_days=13,
        bed_swabs=0.05,
        room_swabs=0.2,
        cleaning_swabs=0.1,
    ),
    "unit": Hospital(),
    # Nobody carries anything, so every positive is a false one: the same coin for each target.
    "null": Hospital(
        days=210,
        wards=2,
        importation=0,
        roommate_rate=0,
        bed_rate=0,
        room_rate=0,
        staff_rate=0,
        background_rate=0,
        false_positives=0.3,
        bed_swabs=0.3,
        room_swabs=0.5,
        cleaning_swabs=0.1,
    ),
}
