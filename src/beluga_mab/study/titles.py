"""Words for the keys of a study's tables and figures. Its CSV files keep the keys."""

import re

_TITLES = {
    "regret": "Regret",
    "distance_m": "Distance (m)",
    "flown_distance_m": "Distance flown (m)",
    "answer_regret": "Answer's shortfall",
    "time_s": "Time (s)",
    "mean_speed_mps": "Mean speed (m/s)",
    "stopped": "Share stopped early",
    "completed": "Share completed",
    "map_rmse": "Map's error",
    "probability": "Stated probability",
    "right": "Share right",
    "coverage": "Share within intervals",
    "minus": "Less that of",
    "label": "Policy",
    "fly": "Flown",
    "length_scale": "Length scale λ (m)",
    "length_scale_ratio": "Length scale over the true one, λ/λ*",
    "field_length_scale": "True length scale λ* (m)",
    "field_minimise": "Seeks the lowest",
    "regret_at_true_scale": "Regret at λ = λ*",
}
_WORDS = {"sd": "SD"}
_UNITS = {"s": "(s)", "m": "(m)"}
_KEY = re.compile(r"(^|, )([a-z]+(?:_[a-z]+)+)(?= = )")


def title(key: str) -> str:
    """Such as `Noise SD` for `noise_sd`."""
    if key in _TITLES:
        return _TITLES[key]
    text = _spelt(key)
    return text[:1].upper() + text[1:] if text[:1].isascii() else text


def axis_title(label: str) -> str:
    """An axis that is named by a setting gets a title, above the key that a study's file uses."""
    key, _, unit = label.partition(" ")
    if not re.fullmatch(r"[a-z][a-z0-9_.]*", key) or unit[:1] not in ("", "("):
        return label
    words = title(key)
    words += f" {unit}" * bool(unit and not words.endswith(unit))
    return f"{words}\n{key}"


def in_words(conditions: str) -> str:
    """`noise SD = 30, steps = 5` for `noise_sd = 30, steps = 5`."""
    return _KEY.sub(lambda match: match[1] + _spelt(match[2]), conditions)


def _spelt(key: str) -> str:
    *words, last = (_WORDS.get(word, word) for word in key.split("_"))
    return " ".join([*words, _UNITS.get(last, last) if words else last])
