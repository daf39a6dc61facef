SELECT
    subject_id::VARCHAR AS patient_id,
    coalesce(charttime, chartdate) AS sampled_at,
    spec_type_desc AS site,
    -- There is no specimen id.
    concat_ws(' ', subject_id, sampled_at, spec_type_desc) AS specimen_id,
    CASE WHEN org_name NOT IN ('NEGATIVE', 'NO GROWTH') THEN org_name END AS organism,
    (organism IS NOT NULL)::TINYINT AS result,
    CASE WHEN organism IS NOT NULL THEN isolate_num END AS isolate,
    ab_name AS antibiotic,
    interpretation,
    CASE
        WHEN sampled_at IS NULL THEN 'have no date'
        WHEN org_name = 'CANCELLED' THEN 'were cancelled'
    END AS left_out
FROM microbiologyevents
