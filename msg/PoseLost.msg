# The estimator has no pose from this moment on, until its next odometry.
std_msgs/Header header
string session
