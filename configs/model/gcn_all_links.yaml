defaults:
  - gcn_in_ward
  - _self_

name: gcn_all_links
description: GCN over both in-ward and out-ward links
links: all
