# The pressure sensor's reading, unchecked: an uncalibrated board reports nonsense.
std_msgs/Header header
float64 z  # m above the floor
