# How one part of a search is doing. Each part sends one twice a second, and the planner arms and
# pauses by them. A part that has been silent for 2 s counts as failed.
uint8 OK = 0
uint8 WARN = 1
uint8 ERROR = 2

std_msgs/Header header
string part           # cameras, sensor or recorder; or belugaN/ and link, height, pose or controller
uint8 level
string message        # the cause of any trouble and, where there is one, the cure
bool fatal            # the trouble will not mend by itself
uint8[] vehicles      # from 0. For cameras, those not yet told apart; for sensor, the silent probes
uint8 unidentified    # for cameras, the hulls in view that have no identity
string session  # the id of the launch that sent this; a node of your own leaves it empty
