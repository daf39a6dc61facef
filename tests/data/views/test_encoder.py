import json

import numpy as np
import pandas as pd

from stm.data.views.encoder import Encoder

TRAINING = pd.DataFrame(
    {
        "age": [10, 20, 30, 40, 50, np.nan],
        "sex": pd.array(["f", "f", "m", "m", "x", None], dtype="str"),
        "constant": 1.0,
        "empty": np.nan,
    }
)


def test_the_training_rows_decide_every_column():
    encoder = Encoder.fit(TRAINING)
    assert encoder.names == ["age", "age missing", "sex: f", "sex: m"]
    later = pd.DataFrame({"age": ["40", "old", "1e9"], "sex": ["m", "x", "new"], "empty": 3})
    # The median is 30 and the interquartile range 20.
    expected = [[0.5, 0, 0, 1], [0, 1, 0, 0], [8, 0, 0, 0]]
    np.testing.assert_array_equal(encoder.transform(later), expected)


def test_a_missing_column_is_all_gaps():
    found = Encoder.fit(TRAINING).transform(pd.DataFrame(index=range(2)))
    np.testing.assert_array_equal(found, [[0, 1, 0, 0]] * 2)


def test_a_category_that_is_a_number_matches_in_a_column_of_numbers():
    encoder = Encoder.fit(pd.DataFrame({"grade": ["1", "1", "2.5", "2.5", "unknown"]}))
    found = encoder.transform(pd.DataFrame({"grade": [2.5, 1.0]}))
    np.testing.assert_array_equal(found, [[0, 1], [1, 0]])


def test_it_survives_json():
    encoder = Encoder.fit(TRAINING)
    assert Encoder.from_json(json.loads(json.dumps(encoder.to_json()))) == encoder
