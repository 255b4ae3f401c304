# A place to fly to and hold.
std_msgs/Header header
int64 id  # rises from 1 through a run
int32 arm  # counted from 0; -1 for a place where no sample is wanted
float64 x  # m
float64 y  # m
float64 z  # m
float64 dwell  # s
string session  # the id of the launch that sent this; a node of your own leaves it empty
