# A vehicle's report on its waypoint.
std_msgs/Header header
int64 waypoint  # the waypoint's id; 0 before the first
string leg  # idle, flying, dwelling, done, unreachable or blocked
float64 arrived  # s, when the dwell began
float64 x  # m, the estimated position
float64 y  # m
float64 z  # m
string detail  # why the vehicle is held, backing off or giving up
string session  # the id of the launch that sent this; a node of your own leaves it empty
