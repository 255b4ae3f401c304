# A table as the field, in its own units. A lone, narrow peak rewards more exploration.
title: A warm plume
steps: 200
trials: 250
noise_sd: 0.5
field: {table: plume.csv}
policies:
  - {policy: adaptive_ucl, exploration: [1, 1.5]}
  - {policy: adaptive_ucl, noise_sd: null, prior_mean: null, prior_sd: null, label: told nothing}
  - {policy: ucl, length_scale: 2}
  - lawnmower
