# A reading of the field at an arm.
std_msgs/Header header  # end of the dwell
int32 vehicle  # counted from 0
int64 waypoint  # id of the waypoint being flown
int32 arm  # counted from 0
float64 value  # the field's unit
float64 arrived  # s, start of the dwell
bool passing  # taken on the way, and so not a step of the search
string session  # the launch that sent this; other launches and replayed bags are ignored
