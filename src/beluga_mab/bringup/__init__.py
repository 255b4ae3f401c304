"""Starting a graph of nodes: its description, its DDS settings, and the two launchers."""
