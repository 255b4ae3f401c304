# The arms that no working vehicle can be sent to just now. The events give the causes.
std_msgs/Header header
string arms  # their numbers, counted from 0, with spaces between
string session  # the launch that sent this; other launches and replayed bags are ignored
