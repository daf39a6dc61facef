import json

import numpy as np
import pandas as pd

from stm.data.features.encoder import Encoder

TRAINING = pd.DataFrame(
    {
        "age": [10, 20, 30, 40, 50, np.nan] * 3,
        "sex": pd.array(["f", "f", "m", "m", "x", None] * 3, dtype="str"),
        "constant": 1.0,
        "empty": np.nan,
    }
)


def fit(features, owners=None):
    return Encoder.fit(features, np.arange(len(features)) if owners is None else np.array(owners))


def test_the_training_rows_decide_every_column():
    encoder = fit(TRAINING)
    assert encoder.names == ["age", "age missing", "sex: f", "sex: m"]
    later = pd.DataFrame({"age": ["40", "old", "1e9"], "sex": ["M.", "x", "new"], "empty": 3})
    # The median is 30 and the interquartile range 20.
    expected = [[0.5, 0, 0, 1], [0, 1, 0, 0], [8, 0, 0, 0]]
    np.testing.assert_array_equal(encoder.transform(later), expected)


def test_a_missing_column_is_all_gaps():
    found = fit(TRAINING).transform(pd.DataFrame(index=range(2)))
    np.testing.assert_array_equal(found, [[0, 1, 0, 0]] * 2)


def test_a_category_needs_five_patients_however_many_rows_it_has():
    features = pd.DataFrame({"name": ["Ada"] * 20 + ["male", "Male", "Male", "MALE", "Male"]})
    assert fit(features, [0, 1, 2, 3] * 5 + [4, 5, 6, 7, 8]).names == ["name: Male"]


def test_a_few_words_do_not_make_numbers_into_categories():
    encoder = fit(pd.DataFrame({"crp": [*map(str, range(10)), *["<5"] * 5, "n/k"]}))
    assert encoder.names == ["crp", "crp missing", "crp: <5"]


def test_a_category_that_is_a_number_matches_in_a_column_of_numbers():
    encoder = fit(pd.DataFrame({"grade": ["1", "2.5", "unknown", "none", "high"] * 5}))
    found = encoder.transform(pd.DataFrame({"grade": [2.5, 1.0]}))
    np.testing.assert_array_equal(found[:, :2], [[0, 1], [1, 0]])


def test_the_users_numbers_are_rounded_and_record_numbers_left_out():
    weights = 41.37 + 10 * np.arange(9)
    encoder = fit(
        pd.DataFrame({"patients.weight": weights, "patients.mrn": 7700123.0 + np.arange(9)})
    )
    assert encoder.numbers == {"patients.weight": (80, 40)}
    found = encoder.transform(pd.DataFrame({"patients.weight": weights[:1]}))
    np.testing.assert_allclose(found, [[(41 - 80) / 40]])


def test_it_survives_json():
    encoder = fit(TRAINING)
    assert Encoder.from_json(json.loads(json.dumps(encoder.to_json()))) == encoder
