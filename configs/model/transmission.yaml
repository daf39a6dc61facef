_target_: stm.learners.transmission.TransmissionLearner
name: transmission
description: Hidden carriage of patients, beds, rooms and staff, with rates learnt as results arrive
family: mechanistic
