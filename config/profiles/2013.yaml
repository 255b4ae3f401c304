# The Beluga as Princeton's DCSL logged it in 2013 (leonard-lab/systemID), fitted by `identify` to
# all 18 runs. It is about twice as fast as the lab's model, and its motors are slow to answer.
format: 1
thrust_gain: 0.0459  # Force of the tail propeller
thrust_curve: 0.579  # 0: force is linear in counts; 1: square
surge_mass: 9.079  # Mass along the hull, with added mass
surge_drag: 6.527  # Quadratic drag along the hull
surge_damping: 5.497  # Linear drag along the hull
turn_drag: 11.45  # Drag along the hull that a turn adds
sway_mass: 23.49  # Mass across the hull, with added mass
sway_drag: 191.7  # Quadratic drag across the hull
sway_damping: 25.87  # Linear drag across the hull
side_thrust: 1.998  # Share of the tail's side force that sways
slip: 0.09337  # Share of the surge that a turn leaves as sway
heave_mass: 9.417  # Vertical mass, with added mass
heave_drag: 60.67  # Quadratic vertical drag
heave_damping: 1.209  # Linear vertical drag
fin_drag: 107.8  # Vertical drag that speed adds
up_gain: 0.02403  # Force of the top propeller, rising
down_gain: 0.01097  # Force of the top propeller, diving
tether_weight: 0.224  # Weight of the lifted tether
neutral_height: 1.518  # Height at which the vehicle floats
yaw_inertia: 0.07008  # Inertia about the vertical
yaw_drag: 1.042  # Quadratic drag on turning
yaw_damping: 0.4119  # Linear drag on turning
tail_arm: 0.35  # Lever of the tail's side force
spin_up: 0.0004009  # Clockwise torque when rising
spin_down: 0.002506  # Opposite torque when diving
motor_lag: 0.4703  # Time constant of both propellers
servo_lag: 0.2543  # Time constant of the tail servo
