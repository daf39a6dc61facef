# A run's config.yaml, as 0.1.0 wrote it.
data:
  source: simulated
  path: null
  preset: paper
  seed: 0
  simulation: {}
  tables: {}
  columns: {}
  words: {}
  subject_by_site: {}
  features:
    swabs: []
    stays: []
  ignore: []
  missing: []
  result_delay_days: 2
  screened_for: null
  date_order: null
  decimal: null
  fixed_layout: false
  limits:
    rows: 10000000
    event_rows: 100000000
    years: 50
    categories: 50000
    free_text: 1000
model:
  _target_: sklearn.linear_model.LogisticRegression
  name: logistic
  description: Ridge logistic regression, one for each node type
  family: classic
  variant_of: null
  search: {}
  blend_with: null
  solver: newton-cholesky
  C: 0.5
protocol: prospective
seed: 0
jobs: 1
device: auto
target:
  unit: swab
  outcome: carriage
  organisms: []
  sites: []
  profile: null
  rule: magiorakos
  count_intermediate: true
  results_known: reported
  days_into_stay: 2
  balanced: false
features:
  history: true
  neighbours: true
  exposure: true
graph:
  nodes: present
  edges: real
  staff: false
cv:
  split: auto
  test_starts: null
  test_share: 0.5
  folds: 1
  interval_days: null
  inner_folds: 3
tuning:
  trials: 0
  batch: 20
  objective: log_loss
evaluation:
  resamples: 1000
  ensembles: false
