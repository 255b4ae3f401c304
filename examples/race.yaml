# Three minutes to find the peak of a test field, with a probe that lags more and more.
title: Finding a peak in three minutes
time_budget: 180
speed: 0.3
trials: 12
checkpoints: 6
layout: {shape: rectangle, length: 6, width: 6, spacing: 0.6}
field: two_peaks
noise_share: 0.05
probe_lag: [0, 4, 8]
axis: probe_lag
policies: [lawnmower, adaptive_ucl, find]
