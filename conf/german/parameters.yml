cohort:
  source: german
  sensitive: [sex, age]  # age: 25 and under, or older

difffair:
  paper_weights:  # Diff-Fair's Table 4, used with preset=paper
    classification_weight: 1.67
    information_weight: 0.01
    intersection_weight: 0.01
    false_positive_weight: 0.02
