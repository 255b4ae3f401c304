"""The detectors. Each is a `Detector` in a file of its own, imported once it is chosen."""

DETECTORS = {
    "colour": "beluga_mab.perception.detectors.colour:ColourDetector",
}
