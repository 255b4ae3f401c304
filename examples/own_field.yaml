# A field from a function in a file. Each search stops once it is sure enough, or after ten minutes.
title: Time to find a leak
time_budget: 600
stop_probability: 0.9
trials: 10
noise_sd: 0.1
field: leak.py:leak
policies: [lawnmower, find]
