# All of one node's parameters, when it starts and whenever one changes.
std_msgs/Header header
string node           # such as planner or beluga1/controller
string values         # a JSON object, by the keys of config.yaml, such as control.max_speed
string session  # the id of the launch that sent this; a node of your own leaves it empty
