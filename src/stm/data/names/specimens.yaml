# A specimen belongs to the first group with a word that starts one of the words of its name.
# The GCN study counts the last six groups.
groups:
  stool: [stool, fecal, faecal, feces, faeces, rectal, anorectal, perirectal, perianal]
  not_cultured: [serology, immunology, antigen, dfa, viral, varicella, cytogenetic, neoplastic,
                 lymphocyte, chorionic, touch prep, cmv, ebv, toxo, lyme, malaria, parasite, worm,
                 arthropod, scotch tape]
  screen: [screen, r o, infection control, staph aureus swab, preop pcr]
  urine: [urin, kidney, bladder]
  respiratory: [sputum, bronch, mini bal, trach, transtrach, throat, pleural, lung, respiratory,
                nasal, nose, nares, nasopharyn]
  gastric: [gastric, bile, biliary, peritoneal, dialysis, duodenal]
  blood: [blood, catheter]
  tissue: [tissue, biopsy, abscess, fluid, csf, bone, aspirate, foreign body, postmortem,
           post mortem]
  skin: [skin, swab, wound, foot, ear, eye, cornea, nail, hair, axilla, groin, genital]
