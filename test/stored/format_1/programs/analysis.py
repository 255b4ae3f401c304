from beluga_mab.analysis.summary import summarise
from beluga_mab.common.topics import ODOMETRY
from beluga_mab.mission.arguments import load_config
from beluga_mab.mission.driver import fly

# For a run on disk: log = beluga_mab.analysis.bag_reader.read_bag(folder)
log = fly(load_config(["vision:=ideal", "steps:=3"]))
print(summarise(log)["regret"], log.samples[0].value)
stamp, x, y = log.table(ODOMETRY, 0, "x", "y").T  # of the first vehicle
