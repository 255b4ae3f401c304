"""The control laws. Each is a `ControlLaw` in a file of its own, imported once it is chosen."""

LAWS = {
    "thesis": "beluga_mab.vehicle.laws.thesis:ThesisLaw",
    "compensated": "beluga_mab.vehicle.laws.compensated:CompensatedLaw",
}

FALLBACK_LAW = "compensated"
"""It flies wherever the way is not open, and in manual driving, whichever law is chosen."""
