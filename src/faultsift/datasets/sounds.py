"""Clips of sound, decoded by libsndfile."""

import io
from fractions import Fraction
from pathlib import Path

import numpy as np

from faultsift.core.arrays import Floats

_MOST_SAMPLES = 2**28
"""A gigabyte in memory. A small compressed file can hold far more."""
_FINEST = 1000
"""The largest denominator in a ratio of rates. Usual ratios are exact, and none needs a vast filter."""


def open_sound(path: Path, rate: int | None = None, seconds: float | None = None) -> tuple[Floats, int]:
    """A clip's samples, as the mean of its channels, and how many make a second. Raises only `OSError`.

    It is resampled to any `rate`, and cut after any `seconds`.
    """
    if not path.is_file():
        raise OSError("there is no such file")
    import soundfile

    try:
        with path.open("rb") as raw, soundfile.SoundFile(raw) as file:
            own, rate = file.samplerate, rate or file.samplerate
            frames = file.frames if seconds is None else min(file.frames, round(seconds * own))
            if frames * max(file.channels, rate / own) > _MOST_SAMPLES:
                raise OSError(f"it lasts {frames / own / 60:,.0f} minutes, which is too long")
            samples = file.read(frames, "float32", always_2d=True).mean(axis=1)
    except (soundfile.SoundFileError, TypeError, ValueError) as error:
        raise OSError(getattr(error, "error_string", str(error)).rstrip(".")) from error
    if not len(samples) or not np.isfinite(samples).all():
        raise OSError("it holds no sound")
    return samples if rate == own else _resampled(samples, Fraction(rate, own)), rate


def _resampled(samples: Floats, ratio: Fraction) -> Floats:
    from scipy.signal import resample_poly

    up, down = max(ratio.limit_denominator(_FINEST), Fraction(1, _FINEST)).as_integer_ratio()
    return resample_poly(samples, up, down, window=("kaiser", 10))


def playable(path: Path, form: str, seconds: float | None = None) -> bytes:
    """A clip as ``wav`` or ``mp3``. It is encoded anew, so only its sound leaves the machine."""
    samples, rate = open_sound(path, 24_000, seconds)
    import soundfile

    soundfile.write(file := io.BytesIO(), samples.clip(-1, 1), rate, format=form)
    return file.getvalue()
