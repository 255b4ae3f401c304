# The places that can be sampled.
std_msgs/Header header
float64[] x  # m
float64[] y  # m
float64[] z  # m
float64[] value  # the true field, in its unit; empty with a real sensor
bool minimise  # the lowest value is the best
float64[] later_value  # what a virtual field changes to; empty if it does not
float64 changes_at  # s, the stamp from which later_value holds
