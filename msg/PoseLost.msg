# The estimator has no pose from this moment on, until its next odometry.
std_msgs/Header header
string session  # the id of the launch that sent this; a node of your own leaves it empty
