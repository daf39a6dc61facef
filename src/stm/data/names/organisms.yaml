# The organisms that are understood, and how laboratories write them.
# Names are compared without case, accents or punctuation.

# What each broad name may stand for: genera, species or other groups. Every genus is in one.
groups:
  organisms: [bacteria, fungi, parasites, viruses, nontarget]
  bacteria: [gram-negatives, gram-positives, other bacteria]
  mixed growth: [bacteria, yeasts]

  gram-negatives: [gram-negative rods, gram-negative cocci]
  gram-negative rods:
    [enterobacterales, non-fermenters, anaerobic gram-negative rods, actinobacillus, aeromonas,
     aggregatibacter, arcobacter, bartonella, brucella, campylobacter, capnocytophaga,
     cardiobacterium, chromobacterium, eikenella, francisella, haemophilus, helicobacter, kingella,
     legionella, pasteurella, streptobacillus, vibrio]
  # The family as the ward-stay GCN study drew it.
  enterobacteriaceae:
    [escherichia, klebsiella, enterobacter, citrobacter, salmonella, shigella, leclercia, raoultella]
  enterobacterales:
    [enterobacteriaceae, proteus, serratia, morganella, providencia, hafnia, pantoea, yersinia,
     edwardsiella, kluyvera, cronobacter, cedecea, ewingella, rahnella, plesiomonas, pluralibacter,
     lelliottia, kosakonia, buttiauxella, erwinia, moellerella, tatumella, yokenella, leminorella,
     phytobacter, pseudescherichia]
  non-fermenters:
    [pseudomonas, acinetobacter, stenotrophomonas, burkholderia, acetobacter, achromobacter,
     acidovorax, agrobacterium, alcaligenes, bordetella, brevundimonas, chryseobacterium, comamonas,
     cupriavidus, delftia, elizabethkingia, empedobacter, flavobacterium, herbaspirillum,
     methylobacterium, moraxella, myroides, ochrobactrum, oligella, pandoraea, paracoccus,
     psychrobacter, ralstonia, rhizobium, roseomonas, shewanella, sphingobacterium, sphingomonas,
     stutzerimonas, wautersiella, weeksella, xanthomonas]
  anaerobic gram-negative rods:
    [bacteroides, alistipes, bilophila, desulfovibrio, dialister, fusobacterium, leptotrichia,
     parabacteroides, phocaeicola, porphyromonas, prevotella]
  # Acinetobacter and Kingella can look like cocci.
  gram-negative cocci: [neisseria, moraxella, acinetobacter, kingella, anaerobic gram-negative cocci]
  anaerobic gram-negative cocci: [veillonella, acidaminococcus, megasphaera]

  gram-positives: [gram-positive cocci, gram-positive rods]
  gram-positive cocci:
    [staphylococcus, streptococcus, enterococcus, anaerobic gram-positive cocci, abiotrophia,
     aerococcus, alloiococcus, dermacoccus, dolosigranulum, facklamia, gemella, globicatella,
     granulicatella, helcococcus, kocuria, kytococcus, lactococcus, leuconostoc, mammaliicoccus,
     micrococcus, pediococcus, rothia, stomatococcus, vagococcus]
  anaerobic gram-positive cocci:
    [anaerococcus, finegoldia, parvimonas, peptococcus, peptoniphilus, peptostreptococcus,
     ruminococcus]
  gram-positive rods:
    [coryneforms, anaerobic gram-positive rods, actinomycetes, acid-fast bacilli, bacillus,
     erysipelothrix, gardnerella, lacticaseibacillus, limosilactobacillus, listeria, lysinibacillus,
     paenibacillus, weissella]
  coryneforms:
    [corynebacterium, arcanobacterium, arthrobacter, brevibacterium, cutibacterium, dermabacter,
     microbacterium, trueperella]
  anaerobic gram-positive rods:
    [clostridium, clostridioides, actinomyces, actinotignum, atopobium, bifidobacterium,
     cutibacterium, eggerthella, eubacterium, lactobacillus, mobiluncus, propionibacterium, schaalia,
     slackia]
  actinomycetes:
    [actinomyces, gordonia, micromonospora, nocardia, rhodococcus, streptomyces, tsukamurella]
  acid-fast bacilli: [mycobacterium, mycobacteroides, nocardia]
  anaerobes:
    [anaerobic gram-negative rods, anaerobic gram-negative cocci, anaerobic gram-positives]
  anaerobic gram-positives: [anaerobic gram-positive cocci, anaerobic gram-positive rods]
  gram-variable rods: [gram-negative rods, gram-positive rods]
  other bacteria:
    [borrelia, chlamydia, chlamydophila, coxiella, leptospira, mycoplasma, rickettsia, treponema,
     ureaplasma]

  coagulase-positive staphylococci:
    [staphylococcus aureus, staphylococcus argenteus, staphylococcus intermedius,
     staphylococcus pseudintermedius]
  coagulase-negative staphylococci:
    [staphylococcus auricularis, staphylococcus capitis, staphylococcus caprae,
     staphylococcus cohnii, staphylococcus epidermidis, staphylococcus haemolyticus,
     staphylococcus hominis, staphylococcus lentus, staphylococcus lugdunensis,
     staphylococcus pasteuri, staphylococcus pettenkoferi, staphylococcus saccharolyticus,
     staphylococcus saprophyticus, staphylococcus schleiferi, staphylococcus sciuri,
     staphylococcus simulans, staphylococcus warneri, staphylococcus xylosus]
  group d streptococci:
    [enterococcus, streptococcus bovis, streptococcus gallolyticus, streptococcus infantarius]
  viridans streptococci:
    [streptococcus anginosus, streptococcus bovis, streptococcus constellatus,
     streptococcus gallolyticus, streptococcus gordonii, streptococcus infantarius,
     streptococcus intermedius, streptococcus mitis, streptococcus mutans, streptococcus oralis,
     streptococcus parasanguinis, streptococcus salivarius, streptococcus sanguinis,
     streptococcus vestibularis]

  fungi: [yeasts, moulds, pneumocystis]
  yeasts:
    [candida, candidozyma, clavispora, cryptococcus, geotrichum, kluyveromyces, malassezia,
     meyerozyma, nakaseomyces, pichia, rhodotorula, saccharomyces, saprochaete, sporobolomyces,
     trichosporon, ustilago, zygosaccharomyces]
  moulds:
    [aspergillus, absidia, acremonium, acrodontium, alternaria, arthrographis, aureobasidium,
     beauveria, bipolaris, blastomyces, chaetomium, cladosporium, coccidioides, conidiobolus,
     cunninghamella, curvularia, emmonsia, epicoccum, epidermophyton, exophiala, fonsecaea, fusarium,
     graphium, histoplasma, humicola, irpex, lichtheimia, lomentospora, microsporum, mucor,
     neoascochyta, neoscytalidium, neurospora, nigrospora, paecilomyces, penicillium, peroneutypa,
     phaeoacremonium, phialemonium, phoma, pithomyces, pseudallescheria, rhinocladiella, rhizomucor,
     rhizopus, scedosporium, scopulariopsis, scytalidium, sporothrix, stachybotrys, stemphylium,
     syncephalastrum, talaromyces, trichoderma, trichophyton, ulocladium, verticillium, wangiella]
  parasites:
    [ascaris, blastocystis, chilomastix, cimex, clonorchis, cryptosporidium, cyclospora, dientamoeba,
     diphyllobothrium, endolimax, entamoeba, enterobius, giardia, hymenolepis, iodamoeba, ixodes,
     microsporidium, opisthorchis, plasmodium, schistosoma, strongyloides, taenia, toxoplasma,
     trichomonas, trichuris]
  viruses:
    [adenovirus, cytomegalovirus, enterovirus, herpes simplex, influenza, metapneumovirus, norovirus,
     parainfluenza, respiratory syncytial virus, rhinovirus, rotavirus, sars-cov-2, varicella]

# A genus may be cut short before one of these, as in "E. coli" or "Ps. aeruginosa". A species that
# is not listed is read as its genus, since it may be a misspelling of one that is.
species:
  achromobacter: [xylosoxidans]
  acinetobacter:
    [baumannii, bereziniae, calcoaceticus, dijkshoorniae, haemolyticus, johnsonii, junii, lwoffii,
     nosocomialis, pittii, radioresistens, seifertii, ursingii]
  aeromonas: [caviae, hydrophila, veronii]
  aspergillus: [flavus, fumigatus, nidulans, niger, terreus]
  bacillus: [anthracis, cereus, subtilis, thuringiensis]
  bacteroides: [fragilis, ovatus, thetaiotaomicron]
  burkholderia: [cenocepacia, cepacia, gladioli, multivorans, pseudomallei]
  campylobacter: [coli, fetus, jejuni]
  candida:
    [albicans, auris, dubliniensis, glabrata, guilliermondii, kefyr, krusei, lusitaniae,
     parapsilosis, tropicalis]
  citrobacter:
    [amalonaticus, braakii, farmeri, freundii, gillenii, koseri, murliniae, portucalensis, rodentium,
     sedlakii, werkmanii, youngae]
  clostridioides: [difficile]
  clostridium: [perfringens, septicum]
  corynebacterium: [amycolatum, diphtheriae, jeikeium, striatum, urealyticum]
  cronobacter: [sakazakii]
  cryptococcus: [gattii, neoformans]
  cutibacterium: [acnes]
  enterobacter:
    [amnigenus, asburiae, bugandensis, cancerogenus, cloacae, gergoviae, hormaechei, kobei, ludwigii,
     roggenkampii, xiangfangensis]
  enterococcus:
    [avium, casseliflavus, durans, faecalis, faecium, gallinarum, hirae, mundtii, raffinosus]
  escherichia: [albertii, coli, fergusonii, hermannii, vulneris]
  gardnerella: [vaginalis]
  haemophilus: [haemolyticus, influenzae, parahaemolyticus, parainfluenzae]
  hafnia: [alvei, paralvei]
  helicobacter: [pylori]
  klebsiella: [aerogenes, grimontii, michiganensis, oxytoca, pneumoniae, quasipneumoniae, variicola]
  leclercia: [adecarboxylata]
  legionella: [pneumophila]
  listeria: [monocytogenes]
  moraxella: [catarrhalis]
  morganella: [morganii]
  mycobacterium: [abscessus, avium, chelonae, fortuitum, kansasii, tuberculosis]
  neisseria: [gonorrhoeae, meningitidis]
  pantoea: [agglomerans]
  pasteurella: [multocida]
  plesiomonas: [shigelloides]
  proteus: [hauseri, mirabilis, penneri, vulgaris]
  providencia: [alcalifaciens, rettgeri, rustigianii, stuartii]
  pseudomonas:
    [aeruginosa, alcaligenes, fluorescens, luteola, mendocina, monteilii, mosselii, oryzihabitans,
     putida, stutzeri]
  raoultella: [ornithinolytica, planticola, terrigena]
  salmonella: [bongori, enterica, enteritidis, paratyphi, typhi, typhimurium]
  serratia: [ficaria, fonticola, liquefaciens, marcescens, odorifera, plymuthica, rubidaea]
  shigella: [boydii, dysenteriae, flexneri, sonnei]
  staphylococcus:
    [argenteus, aureus, auricularis, capitis, caprae, cohnii, epidermidis, haemolyticus, hominis,
     intermedius, lentus, lugdunensis, pasteuri, pettenkoferi, pseudintermedius, saccharolyticus,
     saprophyticus, schleiferi, sciuri, simulans, warneri, xylosus]
  stenotrophomonas: [maltophilia]
  streptococcus:
    [agalactiae, anginosus, bovis, constellatus, dysgalactiae, gallolyticus, gordonii, infantarius,
     intermedius, mitis, mutans, oralis, parasanguinis, pneumoniae, pyogenes, salivarius, sanguinis,
     suis, vestibularis]
  vibrio: [cholerae, parahaemolyticus, vulnificus]
  yersinia: [enterocolitica, pestis, pseudotuberculosis]

# The other members of a species' "complex" or "group". Growth so named follows the species.
complexes:
  acinetobacter baumannii: [calcoaceticus, dijkshoorniae, nosocomialis, pittii, seifertii]
  citrobacter freundii: [braakii, gillenii, murliniae, portucalensis, werkmanii, youngae]
  enterobacter cloacae:
    [asburiae, bugandensis, cancerogenus, hormaechei, kobei, ludwigii, roggenkampii, xiangfangensis]
  klebsiella oxytoca: [grimontii, michiganensis]
  klebsiella pneumoniae: [quasipneumoniae, variicola]
  proteus vulgaris: [hauseri, penneri]
  streptococcus anginosus: [constellatus, intermedius]

# These are members of their species, whether or not a name says "complex".
serovars:
  salmonella enterica: [enteritidis, paratyphi, typhi, typhimurium]

# Until 2016 the family held the whole order, and laboratories still use its name so.
wider_senses:
  enterobacteriaceae: enterobacterales

# Each name above, then its other spellings. Some misspellings are MIMIC's own.
synonyms:
  acid-fast bacilli: [acidfast bacilli, acid fast bacillus, afb]
  acinetobacter baumannii:
    [acinetobacter baumanii, acinetobacter baumanni, a baumanii, acinetobacter calcoaceticus baumannii]
  actinomycetes: [actinomycete]
  alcaligenes: [alacaligenes]
  anaerobes: [anaerobe, anaerobic bacteria, mixed anaerobes]
  anaerobic gram-negative rods: [anaerobic gram negative rod, anaerobic gram negative bacilli]
  anaerobic gram-positive cocci: [anaerobic gram positive coccus]
  anaerobic gram-positive rods: [anaerobic gram positive rod, anaerobic gram positive bacilli]
  anaerobic gram-positives: [anaerobic gram positive]
  bacteroides: [bacteroidies]
  candida auris: [candidozyma auris]
  candida glabrata: [nakaseomyces glabratus, nakaseomyces glabrata, torulopsis glabrata]
  candida krusei: [pichia kudriavzevii]
  chryseobacterium: [cdc group iib]
  citrobacter koseri: [citrobacter diversus]
  clostridioides difficile: [clostridium difficile, cdiff]
  coagulase-negative staphylococci: [coagulase negative, coag negative, coag neg, cons, cns]
  coagulase-positive staphylococci: [coagulase positive, coag positive, coag pos]
  corynebacterium: [corynebcaterium]
  coryneforms: [coryneform, diphtheroid, diphtheroids]
  cronobacter sakazakii: [enterobacter sakazakii]
  cryptococcus: [cryptococcal]
  cutibacterium acnes: [propionibacterium acnes]
  cytomegalovirus: [cmv]
  enterobacterales: [coliform, coliforms, enterobacteria, enteric gram negative rods]
  enterococcus: [enterococci]
  enterococcus faecalis: [streptococcus faecalis, strep faecalis]
  enterococcus faecium: [streptococcus faecium]
  escherichia coli: [ecoli]
  fungi: [fungus, fungal]
  geotrichum: [geotrichium]
  gram-negative cocci: [gram negative coccus, gram negative diplococci]
  gram-negative rods:
    [gram negative rod, gram negative bacilli, gram negative bacillus, gram neg rods, gram neg rod,
     gram neg bacilli, gnr, gnb, lactose fermenter, lactose fermenters, lactose fermenting]
  gram-negatives: [gram negative, gram neg]
  gram-positive cocci: [gram positive coccus, gram pos cocci, gpc]
  gram-positive rods: [gram positive rod, gram positive bacilli, gram positive bacillus, gpr, gpb]
  gram-positives: [gram positive, gram pos]
  group d streptococci: [group d streptococcus, group d strep, streptococcus group d, strep group d]
  haemophilus: [hemophilus]
  herpes simplex: [hsv]
  klebsiella: [kleb, klebs]
  klebsiella aerogenes: [enterobacter aerogenes, e aerogenes, ent aerogenes]
  klebsiella pneumoniae: [klebsiella ozaenae, klebsiella rhinoscleromatis]
  microsporidium: [microsporidia]
  mixed growth:
    [mixed, flora, commensals, commensal, polymicrobial, contaminants, contaminant, contaminated]
  moulds:
    [mould, mold, molds, basidiomycete, dermatophyte, mycelia sterilia, mucorales, zygomycetes]
  mycobacterium: [mycobacteria, mycobaterium]
  non-fermenters: [non fermenter, nonfermenter, nonfermenters, non fermenting, nonfermenting]
  pantoea agglomerans: [enterobacter agglomerans]
  parasites: [parasite, worm, hookworm, pinworm, tick]
  raoultella ornithinolytica: [klebsiella ornithinolytica]
  raoultella planticola: [klebsiella planticola]
  respiratory syncytial virus: [rsv]
  rhodotorula: [rhodatorula]
  salmonella: [salmonella enterica serovar, salmonella enterica subsp enterica serovar]
  scytalidium: [sytalidium]
  staphylococcus: [staph, staphylococci]
  staphylococcus aureus: [saureus]
  stenotrophomonas maltophilia: [xanthomonas maltophilia, pseudomonas maltophilia]
  streptococcus: [strep, streptococci, streptoccus]
  streptococcus agalactiae:
    [gbs, group b streptococcus, group b streptococci, group b strep, group b beta streptococci,
     group b beta strep, streptococcus group b, strep group b]
  streptococcus anginosus: [streptococcus milleri, strep milleri]
  streptococcus pneumoniae: [pneumococcus, pneumococci]
  streptococcus pyogenes:
    [group a streptococcus, group a streptococci, group a strep, streptococcus group a, strep group a]
  viridans streptococci: [viridans]
  viruses: [virus]
  yeasts: [yeast]

# After a comma these describe the organism before it: "Staphylococcus, coagulase negative".
traits: [coagulase-negative staphylococci, coagulase-positive staphylococci, non-fermenters,
         viridans streptococci]

# Words that join, deny or doubt what stands beside them.
grammar:
  and: [and, with, plus, including]
  or: [or, nor]
  not before: [not, no, negative for, neg for, other than, without, absence of, kein, keine, geen, sans]
  not next word: [non]
  not after:
    [negative, neg, not detected, not isolated, not found, not seen, not present,
     not confirmed, undetected, absent, ruled out, excluded, free, negativ, negatif, negativo,
     negatief, none, nil, false, cleared, no growth, not grown]
  affirm: [positive for, but]
  doubt:
    [possible, possibly, suspected, suspect, query, rule out, pending, equivocal, indeterminate,
     inconclusive, not tested, not done, not excluded, not ruled out, history of, previous]
  # A denial reaches past these.
  links:
    [of, for, a, an, the, any, evidence, growth, screen, screening, pcr, test, result, gene, genes,
     culture, producer, producers, producing, production, like, type, is, was, were, by, dna, swab,
     nasal, rectal, status]
  # A denial beside one of these is about it alone.
  properties: [pvl, toxin, oxidase, catalase, indole, lactose, beta lactamase, ampc]
  complex: [complex, group, cplx, cpx]
  any species: [sp, spp, species]
  # These say nothing of which organism grew. Alone, they are growth that was not identified.
  remarks:
    [ssp, subsp, ss, nov, strain, isolate, isolates, isolated, organism, organisms,
     bacteria, bacterial, rod, rods, bacilli, cocci, positive, pos, detected, present, seen, found,
     confirmed, grown, in, to, presumptive, presumptively, probable, identification, resembling,
     unidentified, not identified, not further identified, not speciated, not otherwise specified,
     heavy, moderate, light, scanty, scant, sparse, rare, few, many, pure, significant, colonies, cfu,
     ml, mucoid, non mucoid, normal, skin, respiratory, oral, urogenital, vaginal, faecal, fecal,
     alpha, beta, gamma, haemolytic, hemolytic, non haemolytic, non hemolytic, non lactose,
     mdr, xdr, multidrug resistant, multi drug resistant, multiresistant,
     2nd, additional information, follow, viral, antigen, eggs, group a, group b, group c, group f,
     group g]
