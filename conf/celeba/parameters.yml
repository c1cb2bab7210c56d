cohort:
  source: celeba
  target: Smiling  # any of the 40 attributes that is not protected
  sensitive: [hair, gender]

difffair:
  paper_weights:  # Diff-Fair's Table 4, used with preset=paper
    classification_weight: 1.0
    information_weight: 0.01
    intersection_weight: 0.01
    false_positive_weight: 0.01
