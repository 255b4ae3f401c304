"""Made-up logs of a vehicle."""

import numpy as np
from vehicle.rig import NIMBLE

from beluga_mab.vehicle.dynamics import advance, follow
from beluga_mab.vehicle.identification.logs import VehicleLog

HEADER = "t,x,y,z,yaw,thrust,servo,vertical"


def drive(seed, profile=NIMBLE, seconds=60):
    """Rows of a log: random commands, each held for three seconds."""
    rng, motion, acting, rows = np.random.default_rng(seed), (0, 0, 1.5, *[0] * 5), [0] * 3, []
    lags = profile.motor_lag, profile.servo_lag, profile.motor_lag
    for step in range(round(seconds / 0.06)):
        if step % 50 == 0:
            inputs = rng.uniform([0, -1.2, -200], [255, 1.2, 200]).tolist()
        rows.append([0.06 * step, *motion[:3], np.angle(np.exp(1j * motion[3])), *inputs])
        for _ in range(2):
            acting = [follow(*each, 0.03) for each in zip(acting, inputs, lags, strict=True)]
            motion = advance(profile, motion, *acting, 0.03)
    return np.array(rows)


def save(path, rows, header=HEADER):
    np.savetxt(path, rows, fmt="%.6f", delimiter=",", header=header, comments="")
    return path


def as_run(rows):
    return VehicleLog("log", rows[:, 0], np.unwrap(rows[:, 1:5], axis=0), rows[:, 5:])


def respelt(path, log, column, heading, spell):
    names = HEADER.split(",")
    names[column] = heading
    rows = [[*row[:column], spell(row[column]), *row[column + 1 :]] for row in log.tolist()]
    path.write_text("\n".join(",".join(map(str, row)) for row in [names, *rows]))
    return path


def compass(yaw):
    return (90 - np.degrees(yaw)) % 360
