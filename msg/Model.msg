# What has been learnt in flight about one vehicle.
std_msgs/Header header
string profile  # the parameters of the vehicle's model, as JSON with the keys of a profile file
bool learnt  # thrust, braking and turning are known well enough to fly at full speed
float64 delay  # s by which the sightings' stamps follow the exposures
float64 delay_sd  # s
string reversed  # those of thrust, vertical and tail that act the wrong way, with spaces between
string session  # the id of the launch that sent this; a node of your own leaves it empty
