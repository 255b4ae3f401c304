"""`identify`: fit the vehicle model to logs, and judge it beside the lab's."""

import argparse
import json
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beluga_mab.common.errors import InputError

if TYPE_CHECKING:
    from beluga_mab.common.notes import Notes
    from beluga_mab.vehicle.identification.logs import VehicleLog

_TABLES = (".csv", ".tsv", ".txt")
_BAGS = (".mcap", ".db3")


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.epilog = (
        "A RUN is a table with the columns t, x, y, z, yaw, thrust, servo and vertical, a folder\n"
        "of such tables, a bag, or a search's folder. Errors are those of an open-loop prediction\n"
        "2 s ahead. Fly the result with profile:=DIR/profile.yaml."
    )
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="logs to fit")
    parser.add_argument(
        "--check",
        nargs="+",
        action="extend",
        type=Path,
        metavar="RUN",
        help="logs that are left out of the fit, and scored (default: score the fitted ones)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="a new folder for the results (default: under runs/)",
    )
    parser.add_argument(
        "--water-level",
        type=float,
        metavar="M",
        help="height of the surface, for logs of depth (default: the tank's)",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    """Fit, score, and write profile.yaml, prediction.png and errors.json."""
    from beluga_mab.common.files import removed_if_refused, write_atomic
    from beluga_mab.common.notes import Notes
    from beluga_mab.common.tank import Tank
    from beluga_mab.vehicle.identification import validation
    from beluga_mab.vehicle.identification.fit import fit_profile
    from beluga_mab.vehicle.identification.fit_plot import plot_predictions
    from beluga_mab.vehicle.identification.prediction import (
        cut_windows,
        predict,
        predict_lab,
        score,
    )
    from beluga_mab.vehicle.settings import dump_profile

    if args.out and args.out.exists() and any(args.out.iterdir()):
        raise InputError(f"--out: {args.out} is not empty, and is left as it is; name a new folder")
    given = {} if args.water_level is None else {"water_level": args.water_level}
    notes = Notes()
    read = partial(_read, water_level=Tank.parse(given).water_level, notes=notes)
    checked = _expand(args.check or [])
    fitted = {key: path for key, path in _expand(args.runs).items() if key not in checked}
    if not fitted:
        notes.warnings.append("Every run is also a check run, so the errors flatter the fit.")
        fitted, checked = checked, {}
    fit_runs = [each for path in fitted.values() for each in read(path)]
    check_runs = [each for path in checked.values() for each in read(path)] or fit_runs
    fit_windows, windows = cut_windows(fit_runs), cut_windows(check_runs)
    validation.check_runs(fit_runs, fit_windows)
    if checked:
        validation.check_runs(check_runs, windows)
    profile = fit_profile(fit_windows)
    doubts = validation.doubts(fit_runs, fit_windows, profile)
    notes.warnings += doubts
    predictions = {"lab": predict_lab(windows), "fitted": predict(profile, windows)}
    result: dict[str, Any] = {name: score(p, windows)._asdict() for name, p in predictions.items()}
    result |= {
        "held_out": bool(checked),
        "fit_runs": len(fit_runs),
        "check_runs": len(check_runs),
        "predictions": len(windows.run),
        "trusted": not doubts,
        "warnings": notes.warnings,
        "notes": notes.remarks,
        "profile": profile.model_dump(),
    }
    out = args.out or _new_folder()
    with removed_if_refused(out):
        out.mkdir(parents=True, exist_ok=True)
    write_atomic(out / "profile.yaml", _caution(doubts) + dump_profile(profile))
    write_atomic(out / "errors.json", json.dumps({"format": 1} | result, indent=2))
    plot_predictions(check_runs, windows, predictions, out / "prediction.png")
    notes.show()
    print(json.dumps(result, indent=2) if args.json else _table(result))
    print(f"wrote profile.yaml, prediction.png and errors.json to {out}", file=sys.stderr)
    return 0


def _expand(paths: list[Path]) -> dict[Path, Path]:
    """Each log once, under its resolved path. A folder of tables stands for the tables."""
    logs: list[Path] = []
    for path in paths:
        inside = sorted(path.iterdir()) if path.is_dir() else []
        is_bag = any(each.name == "bag" or each.suffix in _BAGS for each in inside)
        tables = [each for each in inside if each.suffix.lower() in _TABLES]
        logs += tables if tables and not is_bag else [path]
    return {Path(os.path.realpath(path)): path for path in logs}


def _read(path: Path, *, water_level: float, notes: "Notes") -> list["VehicleLog"]:
    from beluga_mab.vehicle.identification.logs import read_run, run_from_records

    if not path.is_dir() and path.suffix not in _BAGS:
        return [read_run(path, water_level=water_level, notes=notes)]
    from beluga_mab.analysis.bag_reader import read_bag
    from beluga_mab.common.topics import COMMAND, ODOMETRY, vehicle_name

    log = read_bag(path)
    for damage in log.damage:
        notes.warnings.append(f"{path}: {damage}")
    return [
        run_from_records(
            f"{path} ({vehicle_name(index)})",
            log.records(ODOMETRY, index),
            log.records(COMMAND, index),
            notes,
        )
        for index in range(log.vehicles)
    ]


def _new_folder() -> Path:
    Path("runs").mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("identify_%Y-%m-%d_%H-%M-%S_"), dir="runs"))


def _caution(doubts: list[str]) -> str:
    """The comment that heads a doubtful profile."""
    lines = ["DO NOT TRUST THIS PROFILE.", *doubts] if doubts else []
    return "".join(f"# {''.join(filter(str.isprintable, line))}\n" for line in lines)


def _table(result: dict[str, Any]) -> str:
    kind = "left out of the fit" if result["held_out"] else "that were fitted (see --check)"
    lines = [
        f"RMS error of {result['predictions']} predictions 2 s ahead, "
        f"on {result['check_runs']} run(s) {kind}",
        f"{'':8}{'xy (m)':>10}{'z (m)':>10}{'yaw (rad)':>10}",
    ]
    for name in ("lab", "fitted"):
        lines.append(f"{name:8}" + "".join(f"{value:10.3f}" for value in result[name].values()))
    if not result["trusted"]:
        lines.append("Do not trust this profile, whatever its score: see the warnings.")
    return "\n".join(lines)
