# One camera's view of one vehicle, corrected for parallax and refraction at the height z.
std_msgs/Header header  # stamp of the frame, corrected for its camera's clock
int32 camera  # counted from 0
float64 x  # m
float64 y  # m
float64 z  # m, the height assumed
float64 dx_dz  # m/m, how x moves with the height assumed
float64 dy_dz  # m/m
float64 yaw  # rad, counter-clockwise from +x
float64 position_sd  # m
float64 yaw_sd  # rad
float64 anchor_ahead  # m from the centre to the point that is known best, where position_sd holds
float64 anchor_left  # m; both are 0 when the whole hull is in view
