"""`replay`: a run played back for rviz, as `ros2 launch beluga_mab replay.launch.py` plays it."""

import argparse

_ARGUMENTS = """\
  speed:=FACTOR        Times the recorded pace, or max
  start:=SECONDS       Skip this much of the run
  loop:=true           Begin again at the end
  rviz:=true|false     By default rviz opens if it is installed and can be shown
  rerun:=true          Track the recorded images afresh, and compare the estimates
  tracker.KEY:=VALUE   A new setting for that; so too estimator.KEY, tank.KEY and profile
  out:=DIR             A new folder for a rerun's comparison, report and CSV
  namespace:=NAME      Play under NAME/replay, in place of /replay
  source:=NAMESPACE    The search to play, if the bag holds several
  console:=false       Serve no page; console_port and browser are as for `search`
  network, log_level   As for `search`"""


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("bag", metavar="BAG", help="a run's folder, a bag, or a bag's file")
    parser.add_argument("arguments", nargs="*", metavar="name:=value", help="any of those below")
    parser.epilog = _ARGUMENTS


def run(args: argparse.Namespace) -> int:
    """Start the nodes and wait for the bag to end."""
    from beluga_mab.bringup.replay_graph import replay_graph
    from beluga_mab.bringup.supervisor import require_ros, supervise

    require_ros("the report from `analyze` has a replay that needs neither")
    bag = args.bag.removeprefix("bag:=")
    return supervise(replay_graph([f"bag:={bag}", *args.arguments])).status
