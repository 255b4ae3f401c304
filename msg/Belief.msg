# What the planner believes about each arm, and its answer.
std_msgs/Header header
int64 step  # samples taken
int32 best  # the arm recommended
float64 probability  # 0 to 1, that it is the best arm
float64 length_scale  # m, learned or given; 0 without correlation
float64[] mean  # the field's unit
float64[] sd  # the field's unit
string warnings  # a line for each fault of the probe, or change of the field, that is believed in
