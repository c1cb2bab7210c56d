# The pipelines of many training runs. docs/experiments.md explains them.
# In --params, give several values as words: --params "compare.methods=difffair catboost"

trials:  # shared by compare, tune, ablate and robustness
  seeds: 5  # model seeds, counted from `seed`, on one split
  schedule: shortened  # or full: the published schedules of the baselines and the papers' recipes
  validation_share: 0.25  # of the training people, for tuning
  training_people: null  # train on a sample of this many; null is everyone
  probe_people: 4000  # the most people that an attack or a label probe learns from
  jobs: 1  # local processes; -1 is one for each core
  cluster: null  # a Dask scheduler's address, such as tcp://127.0.0.1:8786

compare:
  methods: null  # null is all of them
  candidates: 4  # the most settings that any method may try on the validation rows
  epsilons: [1, 10, 30, 100]  # a row for each, for each noise baseline

tune:
  searches: [tpe, adam, grid]  # tpe is for Diff-Fair; adam and grid are for PFA
  objective: accuracy  # within the budget; or false_positive, Diff-Fair's own
  tpe_trials: 30  # the first 10 are random
  tpe_batch: 5  # proposed together, and trained as one stack
  adam_steps: 50
  adam_learning_rate: 0.01
  grid_values: [0.02, 0.1, 0.5, 1.0]  # for each of PFA's three weights

# The sweeps use the papers' recipes. Under our default one, the budget's solver would make up for
# whatever loss was removed.
ablate:
  run: null  # the sweeps to run; null is all of them
  sweeps:
    components:
      title: Diff-Fair without its components (Table 2)
      method: difffair
      settings: {preset: paper}
      figures: [accuracy, ratio.each, gap, attack]
      variants:
        - name: Full model
        - name: No information loss
          settings: {information_weight: 0}
        - name: No fairness losses
          settings: &unfair {information_weight: 0, intersection_weight: 0, false_positive_weight: 0}
        - name: No fairness or classification losses
          settings: {<<: *unfair, classification_weight: 0}
    layer:
      title: Diff-Fair's first against its second hidden layer (Table 11)
      method: difffair
      settings: {preset: paper}
      figures: [accuracy, false_positive_rate, ratio, seconds]
      vary: {latent_layer: [1, 2]}
    weights:
      title: Diff-Fair's weights, one at a time (Table 12)
      method: difffair
      settings: {preset: paper}
      figures: [accuracy, false_positive_rate, ratio, gap]
      vary:
        information_weight: [0.001, 0.01, 0.1, 0.5]
        intersection_weight: [0.001, 0.01, 0.1, 0.5]
        classification_weight: [0.1, 0.5, 1.0, 2.0]
    criteria:
      title: PFA under each criterion (Table III)
      note: Rows are the criterion of the fairness loss. The paper's table is the first row.
      method: pfa
      settings: {preset: paper}
      figures: [accuracy, gap.demographic_parity, gap.error_rate, gap.equal_opportunity, gap.equalized_odds]
      vary: {constraint: [demographic_parity, error_rate, equal_opportunity, equalized_odds]}
    zero_weights:
      title: PFA with a weight at zero (Table IV)
      method: pfa
      settings: {preset: paper}
      figures: [accuracy, gap, attack, attack.each]
      variants:
        - name: All three weights
        - name: No prediction loss
          settings: {prediction_weight: 0}
        - name: No fairness loss
          settings: {fairness_weight: 0}
        - name: No privacy loss
          settings: {privacy_weight: 0}
    confidence:
      title: PFA's confidence plots (Figure 4)
      method: pfa
      figures: [accuracy, gap, attack, attack.each]
      confidence: true
      variants:
        - name: The paper's recipe
          settings: {preset: paper}
        - name: Our default
          settings: {preset: default}

robustness:
  run: null
  sweeps:
    label_noise:
      title: Diff-Fair under label noise (Table 1)
      note: That share of the training labels is made wrong. Test labels are untouched.
      method: difffair
      settings: {preset: paper}
      figures: [accuracy, gap.false_positive_rate, gap]
      variants: &noise_levels
        - {name: No noise}
        - {name: 10% noise, label_noise: 0.1}
        - {name: 30% noise, label_noise: 0.3}
        - {name: 50% noise, label_noise: 0.5}
    label_noise_default:
      title: The same, with our default recipe
      method: difffair
      settings: {preset: default}
      figures: [accuracy, gap.false_positive_rate, gap]
      variants: *noise_levels
    balance:
      title: PFA trained on balanced groups (Figure 4, right)
      note: >-
        Balanced training rows have as many people from each value of the first protected
        attribute, which for COMPAS is sex. Test rows are untouched.
      method: pfa
      settings: {preset: paper}
      figures: [accuracy, gap, attack, attack.each]
      confidence: true
      variants:
        - {name: As collected}
        - {name: Balanced, balance: true}
