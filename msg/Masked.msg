# The arms that no working vehicle can be sent to just now. The events give the causes.
std_msgs/Header header
string arms  # their numbers, counted from 0, with spaces between
string session  # the id of the launch that sent this; a node of your own leaves it empty
