"""Point the ROS wheels' exported CMake files at this environment's Python and NumPy headers."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy

for path in Path(sys.prefix, "share").glob("*/cmake/*.cmake"):
    text = path.read_text()
    local = re.sub(r'/opt/python/[^";]*/numpy/_?core/include', numpy.get_include(), text)
    local = re.sub(r'/opt/python/[^";]*/include/python[\d.]+', sysconfig.get_path("include"), local)
    if local != text:
        path.unlink()  # it may be a hard link into the installer's cache
        path.write_text(local)
