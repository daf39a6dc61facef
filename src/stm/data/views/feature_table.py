"""A row of features for each target."""

import pandas as pd

from stm.data.tasks.task import Task
from stm.data.views.subject_features import subject_features


def feature_table(task: Task) -> pd.DataFrame:
    if task.settings.target.unit == "swab":
        return subject_features(task, task.rows)
    from stm.data.views.stay_features import stay_features

    return task.view(stay_features)
