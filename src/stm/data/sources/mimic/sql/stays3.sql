SELECT
    t.subject_id::VARCHAR AS patient_id,
    t.intime AS start,
    -- Left open, a stay would meet everyone who is in its ward over the next century.
    greatest(t.intime, coalesce(t.outtime, a.dischtime, t.intime)) AS "end",
    t.curr_wardid AS ward_id,
    t.hadm_id::VARCHAR AS admission_id,
    coalesce(t.curr_careunit, 'not intensive care') AS care_unit,
    upper(trim(a.diagnosis)) AS diagnosis,
    -- Patients over 89 are given a birth about 300 years earlier.
    CASE WHEN p.dob IS NOT NULL THEN least(date_sub('year', p.dob, t.intime), 91) END AS age,
    CASE
        WHEN t.eventtype = 'discharge' THEN 'record a discharge'
        WHEN t.curr_wardid IS NULL OR t.intime IS NULL THEN 'have no ward or no start'
    END AS left_out,
    t.outtime IS NULL OR t.outtime < t.intime AS repaired
FROM transfers t
LEFT JOIN admissions a ON a.hadm_id = t.hadm_id
LEFT JOIN patients p ON p.subject_id = t.subject_id
