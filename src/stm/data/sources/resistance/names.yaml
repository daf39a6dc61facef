# How the laboratory's names for organisms, antibiotics and specimens are understood.
# Names are compared in lower case, with punctuation read as a space.

# Sets that `target.organisms` and a rule's groups can name. Members are genera or other sets.
sets:
  # The family as the ward-stay GCN study drew it.
  enterobacteriaceae:
    [enterobacteriaceae, escherichia, klebsiella, enterobacter, citrobacter, salmonella, shigella,
     leclercia, raoultella]
  enterobacterales:
    [enterobacterales, enterobacteriaceae, proteus, serratia, morganella, providencia, hafnia,
     pantoea, yersinia, edwardsiella, kluyvera, cronobacter, cedecea, ewingella, rahnella,
     plesiomonas, pluralibacter, lelliottia, kosakonia, buttiauxella, erwinia, moellerella,
     tatumella, yokenella]

other_genera: [staphylococcus, enterococcus, pseudomonas, acinetobacter]

# Species that may be written with the genus cut to its initial, as in "E. coli".
species:
  - acinetobacter baumannii
  - citrobacter amalonaticus
  - citrobacter freundii
  - citrobacter koseri
  - enterobacter aerogenes
  - enterobacter cloacae
  - enterococcus faecalis
  - enterococcus faecium
  - escherichia coli
  - escherichia hermannii
  - hafnia alvei
  - klebsiella aerogenes
  - klebsiella oxytoca
  - klebsiella pneumoniae
  - morganella morganii
  - proteus mirabilis
  - proteus penneri
  - proteus vulgaris
  - providencia rettgeri
  - providencia stuartii
  - pseudomonas aeruginosa
  - salmonella enterica
  - serratia marcescens
  - staphylococcus aureus

organism_synonyms:
  staph: staphylococcus
  mrsa: staphylococcus aureus
  mssa: staphylococcus aureus
  vre: enterococcus
  enterococci: enterococcus
  ecoli: escherichia coli
  enterobacter aerogenes: klebsiella aerogenes
  citrobacter diversus: citrobacter koseri

# Each agent as the rules spell it, then its other names and laboratory codes.
antibiotic_synonyms:
  amikacin: [amk]
  amoxicillin-clavulanate: [amoxicillin clavulanic acid, co amoxiclav, amox clav, augmentin, amc]
  ampicillin: [amp]
  ampicillin-sulbactam: [amp sulbactam, unasyn, sam]
  aztreonam: [atm]
  cefazolin: [cephazolin, czo]
  cefepime: [fep]
  cefotaxime: [ctx]
  cefoxitin: [fox, cefoxitin screen]
  ceftazidime: [caz]
  ceftriaxone: [cro]
  cefuroxime: [cxm]
  ciprofloxacin: [cip]
  colistin: [polymyxin e, col]
  ertapenem: [etp]
  gentamicin: [gentamycin, gen]
  high-level gentamicin: [gentamicin high, gentamicin high level, gentamicin synergy, geh]
  high-level streptomycin: [streptomycin high, streptomycin high level, streptomycin synergy, sth]
  imipenem: [imipenem cilastatin, ipm]
  levofloxacin: [lvx]
  linezolid: [lnz]
  meropenem: [mem]
  nitrofurantoin: [nit]
  oxacillin: [methicillin, meticillin, oxa]
  penicillin: [penicillin g, benzylpenicillin]
  piperacillin-tazobactam: [piperacillin tazo, pip tazo, tazocin, zosyn, tzp]
  quinupristin-dalfopristin: [synercid]
  rifampicin: [rifampin]
  ticarcillin-clavulanate: [ticarcillin clavulanic acid, timentin]
  tobramycin: [tob]
  trimethoprim-sulfamethoxazole: [trimethoprim sulfa, co trimoxazole, cotrimoxazole, sxt]
  vancomycin: [van]

# A specimen belongs to the first group with a word that starts one of the words of its name.
# The GCN study counts the last six groups.
specimen_groups:
  stool: [stool, fecal, faecal, feces, faeces, rectal, anorectal, perirectal, perianal]
  not_cultured: [serology, immunology, antigen, dfa, viral, cytogenetic, cmv, ebv, toxo, lyme,
                 malaria, parasite, worm, arthropod]
  screen: [screen, r o, infection control, staph aureus swab]
  urine: [urin, kidney, bladder]
  respiratory: [sputum, bronch, mini bal, trach, throat, pleural, lung, respiratory, nasal, nose,
                nares, nasopharyn]
  gastric: [gastric, bile, biliary, peritoneal, dialysis, duodenal]
  tissue: [fluid received, tissue, biopsy, abscess, fluid, csf, bone, aspirate, foreign body,
           postmortem, post mortem]
  blood: [blood, catheter]
  skin: [skin, swab, wound, foot, ear, eye, cornea, nail, axilla, groin, genital]
