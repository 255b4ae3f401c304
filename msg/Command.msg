# What the motors and the tail servo should do. A board stops unless this is repeated.
std_msgs/Header header  # stamp of the estimate that the command answers
float64 thrust  # counts, -255 to 255, positive forward
float64 tail  # rad, -pi/2 to pi/2, positive turns clockwise under forward thrust
float64 vertical  # counts, -255 to 255, positive up
string session  # the id of the launch that sent this; a node of your own leaves it empty
