# The antibiotics that are understood, and how laboratories write them and their results.
# Case, punctuation and national spellings (ciprofloxacine, amoxicilina) make no difference.

# Each agent as the rules spell it, then WHONET's code, disc codes and other names.
# Codes that laboratories use for different agents are left out, and so are not understood:
# AML, CD, CF, CFX, CL, CP, CT, CTR, FLU, IMP and TC among them.
agents:
  # Penicillins
  amoxicillin: [amx, amox]
  amoxicillin-clavulanate:
    [amc, aug, amcl, amoxicillin clavulanic acid, amoxicillin clavulanic, amoxicillin clav,
     amoxicillin ca, amox clav, amox k clav, amoxiclav, co amoxiclav, augmentin]
  ampicillin: [amp, am, ap, ampi]
  ampicillin-sulbactam: [sam, ams, a/s, amp sulbactam, amp sul, unasyn]
  carbenicillin: [crb]
  cloxacillin: [clo, clox]
  dicloxacillin: [dic]
  flucloxacillin: [flc, fluclox]
  mecillinam: [mec, pivmecillinam, pme]
  mezlocillin: [mez]
  nafcillin: [naf]
  oxacillin: [oxa, ox, oxac, methicillin]
  penicillin: [pen, pg, penicillin g, benzylpenicillin]
  phenoxymethylpenicillin: [phn, pnv, penicillin v]
  piperacillin: [pip]
  piperacillin-tazobactam:
    [tzp, ptz, pit, p/t, piperacillin tazo, pip tazo, pip taz, pip tazobactam, tazocin, zosyn]
  temocillin: [tem]
  ticarcillin: [tic]
  ticarcillin-clavulanate: [tcc, tim, ticarcillin clavulanic acid, timentin]
  # Cephalosporins
  cefaclor: [cec]
  cefadroxil: [cfr]
  cefalexin: [lex]
  cefalotin: [cep, kf]
  cefamandole: [man]
  cefazolin: [czo, cfz, cz, kz, faz]
  cefdinir: [cdr]
  cefditoren: [dit]
  cefepime: [fep, cpm]
  cefepime-clavulanate: [cpc]
  cefiderocol: [fdc]
  cefixime: [cfm]
  cefmetazole: [cmz]
  cefoperazone: [cfp]
  cefoperazone-sulbactam: [csl, scf]
  cefotaxime: [ctx, tax, fot]
  cefotaxime-clavulanate: [ctc, cefotaxime clavulanic acid]
  cefotetan: [ctt]
  cefoxitin: [fox]
  cefpirome: [cpo]
  cefpodoxime: [cpd, pod]
  cefprozil: []
  cefradine: [ced]
  ceftaroline: [cpt]
  ceftazidime: [caz]
  ceftazidime-avibactam: [cza, caz avi]
  ceftazidime-clavulanate: [ccv, ceftazidime clavulanic acid]
  ceftibuten: [ctb]
  ceftiofur: [tio]
  ceftizoxime: [czx, zox]
  ceftobiprole: [bpr]
  ceftolozane-tazobactam: [czt]
  ceftriaxone: [cro, axo, cax]
  cefuroxime: [cxm, cxa, crm, cefuroxime axetil]
  # Carbapenems and monobactams
  aztreonam: [atm, azt]
  aztreonam-avibactam: [aza]
  doripenem: [dor, dori]
  ertapenem: [etp, ert, erta]
  faropenem: [far]
  imipenem: [ipm, imi, imipenem cilastatin]
  imipenem-relebactam: [imr]
  meropenem: [mem, mer, mero, mrp]
  meropenem-vaborbactam: [mev]
  # Aminoglycosides
  amikacin: [amk, ak, an, ami]
  gentamicin: [gen, gm, cn, gent, genta]
  isepamicin: [ise]
  kanamycin: [kan]
  neomycin: [neo]
  netilmicin: [net]
  plazomicin: [plz]
  spectinomycin: [spt]
  streptomycin: [str]
  tobramycin: [tob, nn, tobra]
  # Quinolones
  ciprofloxacin: [cip, cipro]
  delafloxacin: [dfx]
  enrofloxacin: [enr]
  gatifloxacin: [gat]
  levofloxacin: [lvx, lev, levo]
  lomefloxacin: [lom]
  moxifloxacin: [mfx, mxf, moxi]
  nalidixic acid: [nal]
  norfloxacin: [nor, nx]
  ofloxacin: [ofx, ofl]
  pefloxacin: [pef]
  # Glycopeptides and lipopeptides
  dalbavancin: [dal]
  daptomycin: [dap]
  oritavancin: [ori]
  teicoplanin: [tec, tei, teic]
  telavancin: [tlv]
  vancomycin: [van, va, vanc, vanco]
  # Macrolides, lincosamides and streptogramins
  azithromycin: [azm, azi]
  clarithromycin: [clr]
  clindamycin: [cli, cc, da, clin, clinda]
  erythromycin: [ery, e]
  lincomycin: []
  pristinamycin: [pri]
  quinupristin-dalfopristin: [qda, qd, synercid]
  roxithromycin: [rxt]
  telithromycin: [tlt]
  # Tetracyclines
  doxycycline: [dox, doxy, do]
  eravacycline: [erv]
  minocycline: [mno, min, mino, mh]
  omadacycline: [omc]
  tetracycline: [tcy, tet, te]
  tigecycline: [tgc, tig]
  # Others
  bacitracin: [bac]
  chloramphenicol: [chl, c]
  colistin: [col, cst, cs, polymyxin e]
  fidaxomicin: [fdx]
  fosfomycin: [fos, fof, ff, fosfomycin trometamol]
  fusidic acid: [fus, fa, fusidate, fucidin]
  linezolid: [lnz, lzd]
  metronidazole: [mtr, mtz]
  mupirocin: [mup, mupirocin high level, high level mupirocin]
  nitrofurantoin: [nit, f, f/m]
  nitroxoline: [ntr]
  novobiocin: [nov]
  optochin: [opt]
  polymyxin B: [plb, pol, pb]
  rifampicin: [rif, rd, ra, rifampin]
  sulfamethoxazole: [smx]
  sulfonamide: [sss, sulfonamides, sulfisoxazole]
  tedizolid: [tzd]
  trimethoprim: [tmp, w]
  trimethoprim-sulfamethoxazole:
    [sxt, cot, ts, trimethoprim sulfa, trimeth sulfa, sulfamethoxazole trimethoprim, tmp smx,
     tmp smz, co trimoxazole, cotrim, bactrim, septra, septrin]
  # Against mycobacteria and fungi
  ethambutol: [eth]
  isoniazid: [inh]
  pyrazinamide: [pza]
  amphotericin B: [amb, amphotericin]
  anidulafungin: [ani]
  caspofungin: [cas]
  fluconazole: []
  flucytosine: [fct]
  isavuconazole: [isv]
  itraconazole: [itr]
  micafungin: [mif]
  posaconazole: [pos]
  voriconazole: [vor]

# Tests that may be reported positive (resistant) or negative. So may the marks in marks.yaml.
screens:
  beta-lactamase: [blac, ampc]
  cefoxitin screen: [fox screen, cefoxitin screening, fox1, cfsc, oxsf]
  # A disc's strength, in micrograms, can be all that tells these from the plain agent.
  high-level gentamicin:
    [geh, hlg, hlgr, gentamicin high, gentamicin high level, gentamicin synergy,
     gentamicin high level synergy, gentamicin 30, gentamicin 120, gentamicin 200, gentamicin 500]
  high-level streptomycin:
    [sth, hls, streptomycin high, streptomycin high level, streptomycin synergy,
     streptomycin high level synergy, streptomycin 300, streptomycin 1000, streptomycin 2000]
  inducible clindamycin resistance: [icr, inducible clindamycin, clindamycin inducible, d test]

# A result for the first counts for the second, wherever a rule does not list the first.
stand_ins:
  amoxicillin: ampicillin
  cefoxitin screen: cefoxitin
  cloxacillin: oxacillin
  dicloxacillin: oxacillin
  flucloxacillin: oxacillin
  high-level gentamicin: gentamicin
  inducible clindamycin resistance: clindamycin
  nafcillin: oxacillin

# Words beside an agent that say how it was tested, or for which infection.
qualifiers:
  [mic, disc, disk, etest, screen, test, pcr, sir, ug, mcg, mg, μg, iv, oral, parenteral, sodium,
   urine, urinary, uti, uncomplicated, systemic, other, non, meningitis]

# Numbers beside a result, as in ">=32 R", are passed over. Any result that holds the words
# "increased exposure" is susceptible.
interpretations:
  S: [s, susceptible, sensitive, sens, sus, sensible, sensibel, sensibile, syn s, sfp]
  I: [i, intermediate, int, intermediaire, intermediar, intermedio, sdd, susceptible dose dependent]
  R: [r, resistant, res, resistent, resistente, ns, non susceptible, nonsusceptible, syn r]
  untested: [p, pending, nt, not tested, not done, n/a, not applicable, ie]
screen_results:
  S: [neg, negative, not detected, no, absent]
  R: [pos, positive, detected, yes, present]
