defaults:
  - gcn_in_ward
  - _self_

name: gcn_no_edges
description: The GCN with no edges, as a control
variant_of: gcn_in_ward
links: none
