cohort:
  source: meps
  sensitive: [sex, race]  # race: non-Hispanic white or not
