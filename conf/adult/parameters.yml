cohort:
  source: adult
  sensitive: [sex, race]  # of sex, race (white or not) and age (25 and under, or older)
