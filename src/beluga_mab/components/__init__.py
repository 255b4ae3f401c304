"""What each node does, with no ROS: one file a node. Both drivers run these."""
