"""Parameters of the tracker and the estimator."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import model_validator

from beluga_mab.common.settings import Settings, param
from beluga_mab.perception.detectors import DETECTORS

if TYPE_CHECKING:
    DetectorName = str
else:
    DetectorName = Literal[*DETECTORS]

MAX_CAMERAS = 16


class TrackerSettings(Settings):
    """Where the cameras are and what counts as a hull."""

    cameras: tuple[Path, ...] = param(
        (),
        "",
        "Files from `calibrate cameras`, in their topics' order; none: config/cameras/2013",
        max_length=MAX_CAMERAS,
    )
    detector: DetectorName = param("colour", "", "What finds the vehicles in a frame")
    colour: Path | None = param(None, "", "File from `calibrate colour`; none: any magenta")
    min_area: float = param(0.012, "m²", "Smallest top of a hull", gt=0, le=10)
    max_area: float = param(0.25, "m²", "Largest top of a hull", gt=0, le=10)
    min_elongation: float = param(1.5, "", "Least length of a hull, in widths", ge=1.1, le=10)
    pixel_sd: float = param(0.25, "px", "Error of a blob's centre", gt=0, le=20)
    ripple: float = param(0.008, "rad", "RMS slope of the surface to allow for", ge=0, le=0.2)
    hull_length: float = param(0.6, "m", "Assumed until a whole hull has been seen", ge=0.1, le=2)
    hull_width: float = param(0.16, "m", "Assumed until a whole hull has been seen", ge=0.02, le=1)
    min_in_view: float = param(
        0.0, "", "Share of a followed hull that must be inside the frame", ge=0, le=1
    )
    memory: float = param(1.5, "s", "How long an unseen vehicle keeps its identity", gt=0, le=10)

    @model_validator(mode="after")
    def _check_areas(self) -> Self:
        if self.min_area >= self.max_area:
            raise ValueError("min_area should be below max_area")
        return self


class EstimatorSettings(Settings):
    """How far the filter trusts its model and its measurements."""

    pose_timeout: float = param(
        0.2, "s", "Silence after which the pose is stale, where a camera should see", gt=0, le=2
    )
    max_coast_sd: float = param(
        0.5, "m", "Position SD up to which it coasts, where no camera can see", ge=0, le=5
    )
    height_timeout: float = param(0.5, "s", "Age at which the height is stale", gt=0, le=5)
    gate: float = param(4.5, "SD", "Measurements further than this are outliers", ge=2, le=100)
    height_sd: float = param(0.003, "m", "Noise of one height reading", gt=0, le=1)
    camera_error: float = param(
        1.5, "°", "SD, about each axis, of the error to allow for in a calibration", ge=0, le=10
    )
    calibration_sd: float = param(
        0.001, "m", "Position error that all cameras share, added to the covariance", ge=0, le=1
    )
    max_disagreement: float = param(
        0.35, "m", "Largest error of a camera's calibration that is expected", ge=0, le=2
    )
    servo_lag: float = param(0.12, "s", "Least time constant of the tail servo", ge=0, le=2)
    speed_noise: float = param(0.03, "m/s/√s", "Random change of horizontal speed", gt=0, le=10)
    heave_noise: float = param(0.02, "m/s/√s", "Random change of vertical speed", gt=0, le=10)
    turn_noise: float = param(0.15, "rad/s/√s", "Random change of yaw rate", gt=0, le=100)
    model_time: float = param(
        0.4, "s", "Time in which the filter learns a force that the model lacks", ge=0.01, le=100
    )
