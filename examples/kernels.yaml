# Every list is a set of alternatives, and every combination is run: 2 × 2 × 2 × 4 = 32 cells.
title: Rough and smooth fields
steps: 500
trials: 250
noise_sd: [10, 30]
layout:
  - disc
  - {shape: volume, length: 3.2, width: 3.2, height: 1.6, spacing: 0.8}
field:
  length_scale: 2
  kernel: [exponential, matern52]
policies:
  - adaptive_ucl
  - thompson
  - {policy: ucl, length_scale_ratio: [1, 3]}
