# Magiorakos et al. 2012, Clin Microbiol Infect 18:268. To use a rule of your own, copy this file,
# edit it, and give its path as target.rule.

intermediate_counts: true  # where I means intermediate; see target.count_intermediate
mdr_categories: 3
xdr_spared_categories: 2  # leave out for a rule that stops at MDR

# A group's organisms are sets, genera or species. The first group that fits an isolate is used.
groups:
  Enterobacterales:
    organisms: [enterobacterales]
    categories:
      aminoglycosides: [gentamicin, tobramycin, amikacin, netilmicin]
      anti-MRSA cephalosporins: [ceftaroline]
      antipseudomonal penicillins with inhibitor: [ticarcillin-clavulanate, piperacillin-tazobactam]
      carbapenems: [ertapenem, imipenem, meropenem, doripenem]
      early cephalosporins: [cefazolin, cefuroxime]
      extended-spectrum cephalosporins: [cefotaxime, ceftriaxone, ceftazidime, cefepime]
      cephamycins: [cefoxitin, cefotetan]
      fluoroquinolones: [ciprofloxacin]
      folate inhibitors: [trimethoprim-sulfamethoxazole]
      glycylcyclines: [tigecycline]
      monobactams: [aztreonam]
      penicillins: [ampicillin]
      penicillins with inhibitor: [amoxicillin-clavulanate, ampicillin-sulbactam]
      phenicols: [chloramphenicol]
      phosphonic acids: [fosfomycin]
      polymyxins: [colistin]
      tetracyclines: [tetracycline, doxycycline, minocycline]

  Staphylococcus aureus:
    organisms: [staphylococcus aureus]
    # MDR whatever else was found: resistance to one of these agents, or a name that says one of these.
    mdr_if_resistant_to: [oxacillin, cefoxitin]
    mdr_if_named: [MRSA]
    categories:
      aminoglycosides: [gentamicin]
      ansamycins: [rifampicin]
      anti-MRSA cephalosporins: [ceftaroline]
      antistaphylococcal beta-lactams: [oxacillin, cefoxitin]
      fluoroquinolones: [ciprofloxacin, moxifloxacin]
      folate inhibitors: [trimethoprim-sulfamethoxazole]
      fucidanes: [fusidic acid]
      glycopeptides: [vancomycin, teicoplanin, telavancin]
      glycylcyclines: [tigecycline]
      lincosamides: [clindamycin]
      lipopeptides: [daptomycin]
      macrolides: [erythromycin]
      oxazolidinones: [linezolid]
      phenicols: [chloramphenicol]
      phosphonic acids: [fosfomycin]
      streptogramins: [quinupristin-dalfopristin]
      tetracyclines: [tetracycline, doxycycline, minocycline]

  Enterococcus:
    organisms: [enterococcus]
    categories:
      aminoglycosides: [high-level gentamicin]
      streptomycin: [high-level streptomycin]
      carbapenems: [imipenem, meropenem, doripenem]
      fluoroquinolones: [ciprofloxacin, levofloxacin, moxifloxacin]
      glycopeptides: [vancomycin, teicoplanin]
      glycylcyclines: [tigecycline]
      lipopeptides: [daptomycin]
      oxazolidinones: [linezolid]
      penicillins: [ampicillin]
      streptogramins: [quinupristin-dalfopristin]
      tetracyclines: [doxycycline, minocycline]

  Pseudomonas aeruginosa:
    organisms: [pseudomonas aeruginosa]
    categories:
      aminoglycosides: [gentamicin, tobramycin, amikacin, netilmicin]
      carbapenems: [imipenem, meropenem, doripenem]
      antipseudomonal cephalosporins: [ceftazidime, cefepime]
      fluoroquinolones: [ciprofloxacin, levofloxacin]
      antipseudomonal penicillins with inhibitor: [ticarcillin-clavulanate, piperacillin-tazobactam]
      monobactams: [aztreonam]
      phosphonic acids: [fosfomycin]
      polymyxins: [colistin, polymyxin B]

  Acinetobacter:
    organisms: [acinetobacter]
    categories:
      aminoglycosides: [gentamicin, tobramycin, amikacin, netilmicin]
      carbapenems: [imipenem, meropenem, doripenem]
      fluoroquinolones: [ciprofloxacin, levofloxacin]
      antipseudomonal penicillins with inhibitor: [piperacillin-tazobactam, ticarcillin-clavulanate]
      extended-spectrum cephalosporins: [cefotaxime, ceftriaxone, ceftazidime, cefepime]
      folate inhibitors: [trimethoprim-sulfamethoxazole]
      penicillins with inhibitor: [ampicillin-sulbactam]
      polymyxins: [colistin, polymyxin B]
      tetracyclines: [tetracycline, doxycycline, minocycline]

# Agents left out for these organisms. A "complex" or "group" follows the species in its name.
intrinsic:
  - organisms: [klebsiella]
    agents: [ampicillin]
  - organisms: [citrobacter koseri]
    agents: [ampicillin, ampicillin-sulbactam]
  - organisms: [citrobacter freundii complex, enterobacter, klebsiella aerogenes, hafnia]
    agents: [ampicillin, amoxicillin-clavulanate, ampicillin-sulbactam, cefazolin, cefoxitin,
             cefotetan]
  - organisms: [escherichia hermannii]
    agents: [ampicillin, ticarcillin-clavulanate, piperacillin-tazobactam]
  - organisms: [serratia marcescens]
    agents: [ampicillin, amoxicillin-clavulanate, ampicillin-sulbactam, cefazolin, cefuroxime,
             colistin]
  - organisms: [morganella]
    agents: [ampicillin, amoxicillin-clavulanate, cefazolin, cefuroxime, tigecycline, colistin,
             tetracycline, doxycycline, minocycline]
  - organisms: [proteus mirabilis]
    agents: [tigecycline, colistin, tetracycline]
  - organisms: [proteus vulgaris group]
    agents: [ampicillin, cefazolin, cefuroxime, tigecycline, colistin, tetracycline, doxycycline,
             minocycline]
  - organisms: [providencia rettgeri, providencia stuartii]
    agents: [gentamicin, tobramycin, netilmicin, ampicillin, amoxicillin-clavulanate, tigecycline,
             colistin, tetracycline, doxycycline, minocycline]
  - organisms: [providencia rettgeri]
    agents: [ampicillin-sulbactam]
  - organisms: [enterococcus faecium]
    agents: [imipenem, meropenem, doripenem]
  - organisms: [enterococcus faecalis]
    agents: [quinupristin-dalfopristin]

  # For species that the article leaves out: EUCAST's expected resistant phenotypes.
  - organisms: [citrobacter, raoultella]
    agents: [ampicillin]
  - organisms: [leclercia]
    agents: [fosfomycin]
  - organisms: [plesiomonas]
    agents: [ampicillin, amoxicillin-clavulanate, ampicillin-sulbactam]
  - organisms: [proteus]
    agents: [tigecycline, colistin, tetracycline]
  - organisms: [yersinia enterocolitica]
    agents: [ampicillin, amoxicillin-clavulanate, ampicillin-sulbactam, cefazolin, cefoxitin]
  - organisms: [yersinia pseudotuberculosis]
    agents: [colistin]
  - organisms: [enterococcus casseliflavus, enterococcus gallinarum]
    agents: [vancomycin, quinupristin-dalfopristin]

# The usual species of these genera differ too much to guess. Named with no species, they get a
# profile only if it is the same with and without their species' rows above.
species_decides: [citrobacter, proteus, providencia, serratia, yersinia]
