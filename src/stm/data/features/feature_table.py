"""A row of features for each target."""

import pandas as pd

from stm.data.features.subject_features import subject_features
from stm.data.targets.task import Task


def feature_table(task: Task) -> pd.DataFrame:
    if task.settings.target.unit == "swab":
        return subject_features(task, task.rows)
    from stm.data.features.stay_features import stay_features

    return task.view(stay_features)
