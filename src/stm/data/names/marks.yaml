# Marks of resistance, as they appear in an organism's name or among its antibiotic results.
#   spellings: other ways to write the mark
#   opposites: words that deny it
#   organism:  what grew, if the name says nothing else
#   acronym:   the mark is itself an organism, even beside another one ("E. coli, MRSA")

mrsa:
  spellings: [orsa]
  opposites: [mssa]
  organism: staphylococcus aureus
  acronym: true
methicillin resistant:
  spellings:
    [meticillin resistant, oxacillin resistant, flucloxacillin resistant, cefoxitin resistant,
     methicillin resistance, methicillin r, oxacillin r, resistant to methicillin,
     resistant to meticillin]
  opposites:
    [methicillin susceptible, methicillin sensitive, meticillin susceptible, meticillin sensitive,
     oxacillin susceptible, oxacillin sensitive, methicillin s, susceptible to methicillin,
     sensitive to methicillin]
  organism: staphylococcus
meca: {spellings: [mec a, pbp2a], organism: staphylococcus}
mecc: {spellings: [mec c], organism: staphylococcus}

vre:
  spellings: [gre, vrefm]
  opposites: [vse]
  organism: enterococcus
  acronym: true
vancomycin resistant:
  spellings:
    [vancomycin resistance, glycopeptide resistant, vanc resistant, vanco resistant,
     resistant to vancomycin]
  opposites:
    [vancomycin susceptible, vancomycin sensitive, susceptible to vancomycin,
     sensitive to vancomycin]
  organism: gram-positive cocci
vana: {spellings: [van a], organism: enterococcus}
vanb: {spellings: [van b], organism: enterococcus}

esbl:
  spellings:
    [esbls, blse, blee, extended spectrum beta lactamase, extended spectrum betalactamase]
  organism: enterobacterales
ctx-m: {spellings: [ctxm], organism: enterobacterales}

cpe:
  spellings: [cp cre]
  organism: enterobacterales
  acronym: true
carbapenemase:
  spellings: [carbapenemases, cpo, mbl, metallo beta lactamase]
  opposites: [non cp]
  organism: gram-negative rods
cre:
  organism: enterobacterales
  acronym: true
carbapenem resistant:
  spellings: [carbapenem resistance, meropenem resistant, ertapenem resistant, resistant to carbapenems]
  opposites: [carbapenem susceptible, carbapenem sensitive]
  organism: gram-negative rods
kpc: {organism: enterobacterales}
ndm: {organism: enterobacterales}
oxa-48: {spellings: [oxa 181, oxa 232, oxa 244], organism: enterobacterales}
# As often in Pseudomonas.
vim: {organism: gram-negative rods}
imp: {organism: gram-negative rods}
