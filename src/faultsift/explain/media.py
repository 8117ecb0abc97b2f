"""What slices can say of pictures and clips."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from faultsift.core.arrays import Array
from faultsift.core.files import StrPath
from faultsift.core.progress import note, track
from faultsift.core.wording import counted

Pictures = StrPath | Callable[[str], Path | None] | None
"""A folder in which to look besides the working one, or a function that alone finds the file of a path."""

_SIDE = 128
"""Pictures are made no larger than this first, so that sharpness means the same for all."""


def file_measures(paths: Array, pictures: Pictures, *, sound: bool) -> dict[str, Array]:
    """Some numbers for each picture or clip, with NaN for one that cannot be read."""
    kind, measure = ("clip", _of_sound) if sound else ("picture", _of_picture)

    def measured(name: str) -> dict[str, float]:
        places = [pictures(name)] if callable(pictures) else [Path(name), pictures and Path(pictures, name)]
        for path in filter(None, places):
            with suppress(OSError):
                return measure(Path(path))
        return {}

    rows = [measured(path or "") for path in track(paths, f"Measuring {kind}s")]
    if missing := [path for path, row in zip(paths, rows, strict=True) if not row]:
        note(
            f"{counted(len(missing), kind)} cannot be read, such as {missing[0]!r}. Slices by "
            f"{'length and loudness' if sound else 'brightness, contrast and sharpness'} leave them out."
        )
    return {str(name): column.to_numpy(np.float64) for name, column in pd.DataFrame(rows).items()}


def _of_picture(path: Path) -> dict[str, float]:
    """The mean of the grey levels from 0 to 1, their deviation, and their mean Laplacian over that."""
    from scipy.ndimage import laplace

    from faultsift.datasets.pictures import on_white, open_picture

    grey = np.asarray(on_white(open_picture(path, _SIDE)).convert("L"), np.float32) / 255
    sharpness = np.abs(laplace(grey)).mean() / max(grey.std(), 1e-3)
    return {"brightness": grey.mean(), "contrast": grey.std(), "sharpness": sharpness}


def _of_sound(path: Path) -> dict[str, float]:
    """Loudness is the root mean square, in decibels from full scale."""
    from faultsift.datasets.sounds import open_sound

    samples, rate = open_sound(path)
    return {"length in seconds": len(samples) / rate, "loudness in dB": 20 * np.log10(samples.std() + 1e-6)}
