cohort:
  source: cmnist
  biased: false  # true ties the hue to the digit in 95% of training images
  seed: 0  # of the colours

model:
  # Right for both versions. On the biased one, parity can be met only by wrong answers.
  constraint: equalized_odds

difffair:
  paper_weights:  # Diff-Fair's Table 4, used with preset=paper
    classification_weight: 1.0
    information_weight: 0.05
    intersection_weight: 0.05
    false_positive_weight: 0.05
