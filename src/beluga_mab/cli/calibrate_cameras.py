"""`calibrate cameras`: one camera's pose, from surveyed points."""

import argparse
import json
import math
from pathlib import Path

from beluga_mab.cli.frame_options import save


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add = parser.add_argument
    add("--intrinsics", type=Path, required=True, metavar="FILE", help="from ROS, OpenCV or Kalibr")
    add("--camera-name", metavar="NAME", help="the camera to take, if that file holds several")
    add("--survey", type=Path, required=True, metavar="CSV", help="columns u, v, x, y and z")
    add("--water-level", type=float, required=True, metavar="M", help="during the survey")
    add("--out", type=Path, required=True, metavar="FILE", help="the camera file to write")
    add("--drop-outliers", action="store_true", help="leave out mild outliers as well as blunders")
    add("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    """Write the camera file and print each point's residual and a verdict."""
    from beluga_mab.common.errors import InputError
    from beluga_mab.common.tank import Tank
    from beluga_mab.perception.camera_files import dump_camera, read_lens
    from beluga_mab.perception.survey import fit_camera, read_survey
    from beluga_mab.perception.survey_verdict import judge_survey

    level = Tank.parse({"water_level": args.water_level}).water_level
    lens, survey = read_lens(args.intrinsics, args.camera_name), read_survey(args.survey)
    try:
        fit = fit_camera(lens, survey, water_level=level, strict=args.drop_outliers)
    except InputError as error:
        raise InputError(f"{args.survey}: {error}") from None
    save(args.out, dump_camera(fit.camera))
    keys = "u", "v", "x", "y", "z", "residual_m", "outlier", "used"
    columns = *survey.pixels.T, *survey.points.T, fit.residuals.round(6), fit.outliers, fit.used
    rows = zip(*(column.tolist() for column in columns), strict=True)
    points = [dict(zip(keys, row, strict=True)) for row in rows]
    x, y, z = position = fit.camera.position.round(5).tolist()
    tilt = math.degrees(math.acos(min(-fit.camera.rotation[2, 2], 1.0)))
    grade, verdict = judge_survey(survey, fit)
    if args.json:
        outliers = [number for number, point in enumerate(points, 1) if point["outlier"]]
        result = {"rms_m": round(fit.rms, 6), "position": position, "tilt_deg": round(tilt, 3)}
        judged = {"grade": grade, "verdict": verdict, "outliers": outliers, "points": points}
        print(json.dumps(result | judged))
        return 0
    print("point        u        v        x        y        z  residual")
    for number, point in enumerate(points, 1):
        cells = "".join(f"{point[key]:9.{1 if key in 'uv' else 3}f}" for key in "uvxyz")
        note = ("  outlier, kept" if point["used"] else "  outlier, left out") * point["outlier"]
        print(f"{number:5}{cells}{100 * point['residual_m']:7.1f} cm{note}")
    print(f"RMS residual {100 * fit.rms:.1f} cm over {fit.used.sum()} of {len(points)} points")
    print(f"camera at ({x:.3f}, {y:.3f}, {z:.3f}) m, {tilt:.1f} degrees from straight down")
    print(f"wrote {args.out}")
    print(verdict)
    return 0
