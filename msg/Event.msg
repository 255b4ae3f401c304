# Something that happened, for the report.
std_msgs/Header header
int32 vehicle  # counted from 0; -1 for the whole search
string kind
string text
