defaults:
  - gcn_in_ward
  - _self_

name: gcn_out_ward
description: GCN over stays that one staff member saw on one day
links: out_ward
