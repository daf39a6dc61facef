# The rule of the ward-stay GCN study (Gouareb et al. 2023): R alone counts, intrinsic resistance
# counts too, and the scale stops at MDR.

intermediate_counts: false
mdr_categories: 3

groups:
  Enterobacterales:
    organisms: [enterobacterales]
    categories:
      penicillins: [penicillin, oxacillin, ampicillin, amoxicillin, piperacillin, ticarcillin,
                    ampicillin-sulbactam, amoxicillin-clavulanate, piperacillin-tazobactam,
                    ticarcillin-clavulanate]
      cephalosporins: [cefazolin, cefuroxime, cefoxitin, cefotetan, cefotaxime, ceftriaxone,
                       ceftazidime, cefpodoxime, cefepime, ceftaroline]
      carbapenems: [ertapenem, imipenem, meropenem, doripenem]
      aminoglycosides: [gentamicin, tobramycin, amikacin, netilmicin]
      fluoroquinolones: [ciprofloxacin, levofloxacin, moxifloxacin]
      tetracycline: [tetracycline]
      others: [trimethoprim-sulfamethoxazole, nitrofurantoin]
