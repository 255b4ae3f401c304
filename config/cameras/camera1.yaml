# Camera 1 where it hung in 2013 (Princeton DCSL), tilted 7.5° towards y = 0 so that the views
# overlap by a hull's length at the surface.
# Lengths in metres. `rotation` takes the optical frame to the tank's.
format: 1
position: [0.984, 1.956, 5.52]
rotation:
- [1.0, 0.0, 0.0]
- [0.0, -0.991444861, -0.130526192]
- [0.0, 0.130526192, -0.991444861]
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
