# The places that can be sampled.
std_msgs/Header header
float64[] x  # m
float64[] y  # m
float64[] z  # m
float64[] value  # the true field, in its unit; empty with a real sensor
bool minimise  # the lowest value is the best
