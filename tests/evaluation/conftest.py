import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """Build one model's predictions; every row is its own subject unless `group` is given."""

    def build(label, risk, model="a", seed=0, **columns):
        ids = [f"t{row:05}" for row in range(len(label))]
        risk = np.asarray(risk, dtype=float)
        base = {"model": model, "seed": seed, "target_id": ids, "label": label, "risk": risk}
        return pd.DataFrame(base | {"decision": (risk >= 0.5) * 1, "group": ids} | columns)

    return build
