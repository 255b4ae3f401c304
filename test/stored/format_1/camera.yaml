# Lengths in metres. `rotation` takes the optical frame to the tank's.
format: 1
position: [0.983944, 1.95605, 5.519989]
rotation:
- [1.0, -1.77e-06, 1.1082e-05]
- [-3.08e-07, -0.991443535, -0.130536265]
- [1.1218e-05, 0.130536265, -0.991443535]
water_level: 2.38
image_width: 640
image_height: 480
camera_matrix:
  rows: 3
  cols: 3
  data: [489.48, 0.0, 309.69, 0.0, 492.3, 247.12, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.355231, 0.17252, 0.001644, 0.00043, 0.0]
