cohort:
  source: diabetes
  sensitive: [race, sex]
  exclude_deaths: true  # a death is not a short stay

model:
  constraint: false_positive_rate  # as in the other clinical environments
