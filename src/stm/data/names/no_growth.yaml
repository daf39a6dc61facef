# What a laboratory writes in place of an organism when nothing that matters grew.
# Add your own under data.words.negative.

negative:
  - xxx  # WHONET: no growth
  - xsg  # WHONET: no significant growth
  - xpa  # WHONET: no pathogens found
  - xep  # WHONET: no enteric pathogens found
  - xsa  # WHONET: no Salmonella found
  - nor  # WHONET: normal flora
  - sterile
  - steril
  - ng
  - nsg
  - nil
  - none
  - normal flora
  - kein wachstum
  - geen groei
  - pas de croissance
  - sin crecimiento
  - nessuna crescita

# With none of these is there a result.
pending:
  [in progress, to follow, awaited, awaiting result, incubating, rejected, cancelled, canceled,
   not tested, not done, not processed, insufficient sample, contaminated, unknown, n/a, "null"]
