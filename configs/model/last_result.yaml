_target_: stm.learners.last_result.LastResultLearner
name: last_result
description: Whether the subject's last known result was positive
family: reference
