# The experiment of the thesis's chapter 5: correlated UCL on 37 arms, flown by its own control law.
# Its three runs had length_scale 1, 5 and 25.
policy: ucl
length_scale: 5
noise_sd: 30
prior_mean: 75
prior_sd: 20
steps: 120
dwell: 0
controller: thesis
field:
  length_scale: 5
  spacing: 0.8
  clearance: 0.5
  heights: [2.0]
