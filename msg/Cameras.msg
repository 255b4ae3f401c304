# The tracker's heartbeat. It follows every frame while some vehicle is unseen, and else comes twice a second.
std_msgs/Header header  # when the latest frame arrived
int32 live  # bit n is set unless camera n, counted from 0, is lost
string session  # the id of the launch that sent this; a node of your own leaves it empty
