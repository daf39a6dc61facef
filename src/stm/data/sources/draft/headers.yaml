# Patterns for what hospitals call each column, without case, spaces or punctuation.
# A header takes the first column that it fits, and a column the first of its patterns that fits.

specimen_id: ["(specimen|spec|sample|lab|accession|request)(id|no|nr|num|number|ref)", "lab|accession"]
admission_id: ["(admission|adm|hadm|encounter|visit|episode|spell|account)(id|no|nr|num|number)", "csn|fallnummer"]
staff_id: ["(staff|nurse|hcw|caregiver|employee)(id|no|number|code)?"]
patient_id:
  - "mrn|urn|upn|chi|pid|nhi|ipp"
  - "(patient|pat|pt|hospital|hosp|nhs|record|medicalrecord|subject)(id|no|nr|num|number|code|ref|key)"
  - "patient|patienten(id|nr|nummer)|id"
ward_id: ["(ward|unit|station|dept|department|service|floor|location)(name|code|id|no)?", "(to|new|current|nursing|care)(ward|unit)"]
room_id: ["(to|new)?(room|bay|zimmer|chambre|cubicle)(name|code|id|no|nr|number)?"]
bed_id: ["(to|new)?(bed|bett|lit|cot)(name|code|id|no|nr|number|space)?"]
screened_for: ["(lab)?(test|assay|investigation|panel|screen|screening|target|order)(name|code|type)?"]
site: ["(body|swab|specimen|spec|sample)?(site|source)|(specimen|spec|sample)type|material|specimen"]
organism: ["(micro)?(organism|org|pathogen|species|erreger|germe)(name|code)?"]
strain: [".*(strain|cluster|wgs|mlst|sequencetype|spatype|ribotype).*"]
antibiotic: ["(antibiotic|antimicrobial|drug|agent|ab)(name|code)?"]
interpretation: ["interpretation|interp|sir|ris|susceptibility"]
result: ["(test|lab|screen)?(result|outcome|ergebnis|resultat|befund)"]
event: ["(event|action|movement|move|message|transaction|adt|trigger)(type|code|name|event)?"]

# These count only in a column of dates.
reported_at: [".*(report|authori[sz]|result|final|verif|valid|releas).*"]
sampled_at: [".*(coll|sampl|spec|swab|taken|drawn|abnahme|prelev).*", ".*receiv.*"]
start: ["(date|time)?(in|from|von)(date|time|dt)?|.*(start|admit|admis|arriv|begin).*"]
end: ["(date|time)?(out|to|until|bis)(date|time|dt)?|.*(end|disch|left|depart).*"]
