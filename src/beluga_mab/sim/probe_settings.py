"""The faults of the virtual probe, for simulations and studies alike."""

from beluga_mab.common.settings import Settings, param


class ProbeSettings(Settings):
    """What is wrong with the virtual probe. The planner is told none of it."""

    probe_lag: float = param(0.0, "s", "Time constant of the virtual probe", ge=0, le=3600)
    probe_drift: float = param(0.0, "field/s", "Steady drift of its readings, of either sign")
    probe_step: float = param(0.0, "field", "Resolution that they are rounded to; 0 for none", ge=0)
    probe_glitches: float = param(0.0, "", "Share of them that are wild", ge=0, le=1)

    @property
    def probe_is_sound(self) -> bool:
        """Whether the probe has none of these faults."""
        return not any(getattr(self, name) for name in ProbeSettings.model_fields)
