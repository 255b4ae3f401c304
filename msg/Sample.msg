# A reading of the field at an arm, or along the path.
std_msgs/Header header  # end of the reading
int32 vehicle  # counted from 0
int64 waypoint  # id of the waypoint being flown
int32 arm  # counted from 0; en route, the nearest
float64 value  # the field's unit
float64 arrived  # s, start of the reading
bool passing  # taken on the way, and so not a step of the search
string session  # the id of the launch that sent this; a node of your own leaves it empty
bool en_route  # one window of a probe that is read all along the path
float64 x  # m, its mean estimated place; 0 unless en route
float64 y  # m
float64 z  # m
float64 flown  # s of the time budget that were used at its end; the planner fills it in
int32 wild  # messages of a real probe that were left out of it
