-- The simulator's tables as MIMIC's, with the columns of both releases. `mimic.py` picks from them.
SET enable_progress_bar = false;
CREATE MACRO number(id) AS id[2:]::INT;
CREATE MACRO shifted(moment) AS moment + (DATE '2101-01-01' - DATE '2024-01-01') * INTERVAL 1 DAY;
CREATE MACRO pick(options, draw) AS options[1 + draw % len(options)];

CREATE TABLE transfers AS
SELECT
    number(patient_id) AS subject_id, 100000 + number(admission_id) AS hadm_id, eventtype,
    number(ward_id) AS curr_wardid, 'Unit ' || curr_wardid AS careunit,
    ['MICU', 'SICU', 'CCU', 'CSRU', 'TSICU'][curr_wardid % 10] AS curr_careunit,
    shifted(start) AS intime, shifted("end") AS outtime, carrier, draw
FROM (
    SELECT *, if(start = min(start) OVER (PARTITION BY admission_id), 'admit', 'transfer')
        AS eventtype
    FROM simulated_stays
    UNION ALL BY NAME
    SELECT patient_id, admission_id, max("end") AS start, 'discharge' AS eventtype
    FROM simulated_stays GROUP BY ALL HAVING count("end") = count(*)
)
ORDER BY intime, subject_id LIMIT {transfers};

-- The reason for admission gives away who arrives as a carrier.
CREATE TABLE admissions AS
SELECT
    subject_id, hadm_id, admittime, dischtime, age, sex,
    if(imported, 'URGENT', pick(['ELECTIVE', 'EW EMER.'], a.draw)) AS admission_type,
    if(
        imported,
        pick(['UROSEPSIS', 'CHOLANGITIS'], a.draw),
        pick(['ACUTE', 'CHRONIC', 'RECURRENT', 'SUSPECTED'], a.draw) || ' '
            || pick(['HEART', 'LUNG', 'LIVER', 'KIDNEY', 'BRAIN', 'BOWEL', 'VASCULAR'], a.draw)
            || ' DISEASE'
    ) AS diagnosis
FROM (
    SELECT
        subject_id, hadm_id, min(intime) AS admittime, max(outtime) AS dischtime,
        arg_min(carrier, intime) AS imported, bit_xor(draw) AS draw
    FROM transfers GROUP BY ALL
) a JOIN simulated_patients ON number(patient_id) = subject_id
ORDER BY hadm_id;

CREATE VIEW patients AS
SELECT
    subject_id, upper(sex[1]) AS gender, year(min(admittime)) AS anchor_year,
    if(age > 89, 91, age) AS anchor_age,
    min(admittime)::DATE - to_years(if(age > 89, 300, age)::INT) AS dob
FROM admissions GROUP BY subject_id, sex, age ORDER BY subject_id;

CREATE TABLE cultures AS
SELECT
    row_number() OVER (ORDER BY sampled_at, subject_id, draw) AS micro_specimen_id,
    subject_id, draw,
    -- An admission's first culture is taken in the emergency department, before any stay.
    shifted(sampled_at) - to_hours(if(condition = 'admission', 5, 0)) AS charttime,
    pick(
        ['URINE', 'URINE', 'URINE', 'URINE', 'URINE', 'SPUTUM', 'SPUTUM', 'SPUTUM', 'SPUTUM',
         'BLOOD CULTURE', 'BLOOD CULTURE', 'BLOOD CULTURE', 'SWAB', 'BILE', 'TISSUE', 'STOOL'], draw
    ) AS spec_type_desc,
    CASE
        WHEN result = 'positive' THEN pick(
            ['ESCHERICHIA COLI', 'ESCHERICHIA COLI', 'ESCHERICHIA COLI', 'KLEBSIELLA PNEUMONIAE',
             'KLEBSIELLA PNEUMONIAE', 'ENTEROBACTER CLOACAE', 'CITROBACTER FREUNDII COMPLEX'], draw)
        ELSE ['YEAST', 'PSEUDOMONAS AERUGINOSA', 'PROTEUS MIRABILIS'][draw % 15]
    END AS org_name
FROM simulated_swabs JOIN admissions
    ON number(patient_id) = subject_id AND shifted(sampled_at) BETWEEN admittime AND dischtime
ORDER BY micro_specimen_id;

CREATE VIEW microbiologyevents AS
SELECT
    *, charttime::DATE::TIMESTAMP AS chartdate, charttime + INTERVAL 2 DAY AS storetime,
    chartdate + INTERVAL 2 DAY AS storedate, 'BACTERIAL CULTURE' AS test_name, NULL AS org_itemid,
    NULL AS comments, if(org_name IS NULL, NULL, 1) AS isolate_num,
    -- Each agent has three bits of the draw, and the isolates differ in how resistant they are.
    CASE WHEN ab_name IS NOT NULL THEN if((draw >> 3 * agent) % 8 < draw % 11 - 4, 'R', 'S') END
        AS interpretation
FROM (
    SELECT *, ['AMPICILLIN', 'CEFAZOLIN', 'CEFTAZIDIME', 'CIPROFLOXACIN', 'GENTAMICIN', 'MEROPENEM',
        'PIPERACILLIN/TAZO', 'TRIMETHOPRIM/SULFA'][agent] AS ab_name
    FROM (SELECT *, unnest(if(org_name <> 'YEAST', range(1, 9), [0])) AS agent FROM cultures)
);

CREATE TABLE datetimeevents AS
SELECT
    subject_id, hadm_id, shifted(contact_at) AS charttime,
    14000 + number(staff_id) AS cgid, cgid AS caregiver_id
FROM simulated_contacts JOIN admissions
    ON number(patient_id) = subject_id AND shifted(contact_at) BETWEEN admittime AND dischtime
ORDER BY charttime, subject_id;

-- Each contact is charted many times over, within its hour.
CREATE VIEW chartevents AS
SELECT
    * REPLACE (charttime + to_minutes(n % 60) AS charttime),
    charttime + INTERVAL 1 HOUR AS storetime, 220000 + hash(n) % 900 AS itemid, 'mmHg' AS valueuom,
    hash(n + 1) % 200 AS value, hash(n + 1) % 200 AS valuenum, 0 AS warning
FROM (
    SELECT *, unnest(range(rowid, {chart_events}, (SELECT count(*) FROM datetimeevents))) AS n
    FROM datetimeevents
);
