# Trials flown in the closed-loop simulator, which adds mission time and flown distance.
title: Flown trials
steps: 30
trials: 4
fly: true
mission:
  controller: [thesis, compensated]
policies: [adaptive_ucl, ucl]
