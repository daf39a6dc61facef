# Targets that are an organism with a resistance. Marks are those of marks.yaml.
#   named:        marks that settle the matter, whether they are said or denied
#   implied_by:   marks that settle it when said; "KPC negative" leaves room for another gene
#   agents:       an R to one of these makes the target, and otherwise an S or I rules it out
#   suggested_by: marks that weigh as a result for those agents does
#   inferred:     the agents only suggest the mechanism, so a denial by the laboratory outweighs them
#   ignored:      agents that say nothing for these organisms
#   inconclusive: organisms whose R may be their own by nature, and so gives no result
#   screens:      names of screens for the target, beside those that hold its marks

MRSA:
  organism: staphylococcus aureus
  named: [mrsa, methicillin resistant]
  implied_by: [meca, mecc]
  agents: [oxacillin, cefoxitin]

VRE:
  organism: enterococcus
  named: [vre, vancomycin resistant]
  implied_by: [vana, vanb]
  agents: [vancomycin]
  inconclusive: [enterococcus gallinarum, enterococcus casseliflavus]

ESBL:
  organism: enterobacterales
  named: [esbl]
  implied_by: [ctx-m]
  agents: [cefotaxime, ceftriaxone, ceftazidime, cefpodoxime]
  inferred: true
  # These have a chromosomal AmpC.
  inconclusive: [enterobacter, klebsiella aerogenes, citrobacter freundii complex, serratia,
                 morganella, providencia, hafnia]
  screens: ["C, E, & A Screening"]

CPE:
  organism: enterobacterales
  named: [cpe, carbapenemase]
  implied_by: [kpc, ndm, oxa-48, vim, imp]
  agents: [ertapenem, imipenem, meropenem, doripenem]
  suggested_by: [cre, carbapenem resistant]
  inferred: true
  ignored: {imipenem: [proteus, providencia, morganella]}
  screens: ["C, E, & A Screening"]

CRE:
  organism: enterobacterales
  named: [cre, carbapenem resistant]
  implied_by: [cpe, carbapenemase, kpc, ndm, oxa-48, vim, imp]
  agents: [ertapenem, imipenem, meropenem, doripenem]
  # A target such as "carbapenem-resistant Acinetobacter" is judged by this entry too.
  ignored: {imipenem: [proteus, providencia, morganella], ertapenem: [non-fermenters]}
  screens: ["C, E, & A Screening"]
