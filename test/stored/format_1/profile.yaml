format: 1
thrust_gain: 0.0459  # Force of the tail propeller
thrust_curve: 0.3212  # 0: force is linear in counts; 1: square
surge_mass: 23.61  # Mass along the hull, with added mass
surge_drag: 50.52  # Quadratic drag along the hull
surge_damping: 3.757  # Linear drag along the hull
turn_drag: 4.989  # Drag along the hull that a turn adds
sway_mass: 63.34  # Mass across the hull, with added mass
sway_drag: 300.7  # Quadratic drag across the hull
sway_damping: 20.84  # Linear drag across the hull
side_thrust: 0.6348  # Share of the tail's side force that sways
slip: 0.2074  # Share of the surge that a turn leaves as sway
heave_mass: 15.03  # Vertical mass, with added mass
heave_drag: 60.08  # Quadratic vertical drag
heave_damping: 3.006  # Linear vertical drag
fin_drag: 15.19  # Vertical drag that speed adds
up_gain: 0.01343  # Force of the top propeller, rising
down_gain: 0.0102  # Force of the top propeller, diving
tether_weight: 0.5984  # Weight of the lifted tether
neutral_height: 1.531  # Height at which the vehicle floats
yaw_inertia: 2.559  # Inertia about the vertical
yaw_drag: 3.425  # Quadratic drag on turning
yaw_damping: 0.5501  # Linear drag on turning
tail_arm: 0.35  # Lever of the tail's side force
spin_up: 0.006943  # Clockwise torque when rising
spin_down: 0.004  # Opposite torque when diving
motor_lag: 0.1005  # Time constant of both propellers
servo_lag: 0.1514  # Time constant of the tail servo
