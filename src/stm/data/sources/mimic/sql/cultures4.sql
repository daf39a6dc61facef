WITH tests AS (
    SELECT
        *,
        upper(trim(coalesce(test_name, ''))) AS test,
        upper(coalesce(comments, '')) AS remark,
        -- A search for one organism says nothing about others, so it is filed under its own name.
        regexp_matches(test, 'SCREEN|R/O|STAPH AUREUS')
            AND NOT regexp_matches(test, 'VIR|YEAST|FECAL|STAIN|^ASO ') AS screen,
        -- The bottles are blood cultures. A "tissue culture" grows the patient's cells.
        regexp_matches(test, 'AEROBIC BOTTLE$')
            OR regexp_matches(test, 'CULTURE|^TISSUE$') AND NOT regexp_matches(
                test,
                '^TISSUE CULTURE|ACID.FAST|AFB|ANAEROBIC|BARTONELLA|BRUCELLA|CAMPYLOBACTER|'
                || 'CHLAMYDIA|FUNG|FURFUR|GENITAL CULTURE FOR|LEGIONELLA|MYCO|NOCARDIA|R/O|VIR|'
                || 'VARICELLA|YEAST|ACANTHAMOEBA'
            ) AS general_culture,
        coalesce(org_itemid IN (80274, 90856) OR org_name IN ('NO GROWTH', 'NEGATIVE'), false)
            AS named_negative
    FROM microbiologyevents
)
SELECT
    subject_id::VARCHAR AS patient_id,
    coalesce(charttime, chartdate) AS sampled_at,
    CASE WHEN coalesce(storetime, storedate) IS NOT NULL
        THEN greatest(coalesce(storetime, storedate), sampled_at) END AS reported_at,
    CASE WHEN screen THEN test_name ELSE spec_type_desc END AS site,
    micro_specimen_id AS specimen_id,
    CASE WHEN NOT named_negative THEN org_name END AS organism,
    (organism IS NOT NULL)::TINYINT AS result,
    CASE WHEN organism IS NOT NULL THEN isolate_num END AS isolate,
    ab_name AS antibiotic,
    interpretation,
    CASE
        WHEN sampled_at IS NULL THEN 'have no date'
        WHEN org_itemid = 90760 THEN 'were cancelled'
        WHEN screen AND organism IS NOT NULL THEN NULL
        -- A virus or a yeast found by its own test is no evidence that bacteria were absent.
        WHEN organism <> 'POSITIVE'
            AND NOT regexp_matches(test, 'VIR|^FUNG|YEAST|ACID.FAST|ANTIGEN|PCR|TOXIN|PARASITE')
            THEN NULL
        WHEN organism IS NOT NULL OR NOT (screen OR general_culture)
            THEN 'are tests other than a bacterial culture'
        WHEN regexp_matches(remark, 'CANCELLED|NOT PERFORMED|NOT PROCESSED') THEN 'were cancelled'
        WHEN reported_at IS NULL THEN 'were never completed'
        WHEN named_negative THEN NULL
        WHEN screen AND regexp_matches(remark, '^S\. ?AUREUS NEGATIVE; MRSA NEGATIVE') THEN NULL
        WHEN screen AND NOT regexp_matches(remark, '^NO .*ISOLATED|^NEGATIVE')
            OR regexp_matches(remark, '(^|\.\s+)(PRESUMPTIVE(LY)? )?POSITIVE')
            THEN 'may be positive in their comment alone'
    END AS left_out
FROM tests
