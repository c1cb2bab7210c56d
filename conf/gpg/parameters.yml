cohort:
  source: gpg
  sensitive: [sex]  # the full CPS file also has race
  wage_threshold: null  # dollars an hour; null is 18 for CPS, 16 for CPSSW8 and 15 for PSID
