# The planner's heartbeat. Vehicles stop when it does.
std_msgs/Header header
string phase  # waiting, identifying, running, paused, manual, emergency, completed, stopped or failed
string reason  # what is missing, or why the search paused or ended
int64 step  # samples taken
int64 steps  # samples wanted; 0 under a time budget
int32 calling  # the vehicle that a roll call asks to move, or -1
float64 wall_s  # s of real time since the search started
string session  # the id of the launch that sent this; a node of your own leaves it empty
