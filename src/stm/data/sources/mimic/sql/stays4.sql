SELECT
    t.subject_id::VARCHAR AS patient_id,
    t.intime AS start,
    -- Left open, a stay would meet everyone who is in its ward over the next century.
    greatest(t.intime, coalesce(t.outtime, a.dischtime, t.intime)) AS "end",
    t.careunit AS ward_id,
    t.hadm_id::VARCHAR AS admission_id,
    -- There is no admission diagnosis. In the emergency department, the admission is yet to come.
    CASE WHEN t.eventtype <> 'ED' THEN a.admission_type END AS admission_type,
    CASE WHEN p.anchor_age IS NOT NULL
        THEN least(p.anchor_age + year(t.intime) - p.anchor_year, 91) END AS age,
    CASE
        WHEN t.eventtype = 'discharge' THEN 'record a discharge'
        WHEN t.careunit IS NULL OR t.intime IS NULL THEN 'have no ward or no start'
    END AS left_out,
    t.outtime IS NULL OR t.outtime < t.intime AS repaired
FROM transfers t
LEFT JOIN admissions a ON a.hadm_id = t.hadm_id
LEFT JOIN patients p ON p.subject_id = t.subject_id
