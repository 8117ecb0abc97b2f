"""The Free Spoken Digit Dataset."""

import hashlib
import re
from dataclasses import dataclass

from faultsift.core.files import atomic_path
from faultsift.datasets.base import DATASETS, Corpus, Source
from faultsift.datasets.fetch import Downloader, Remote, read_tar
from faultsift.datasets.text_files import answered_texts

_ARCHIVE = Remote(
    "spoken_digits/recordings.tar.gz",
    "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/"
    "26eb9aaf76e81b692f806f9140c2d2777410d7a1.tar.gz",
    "tar:3b227850274c3fa1e83cb2bad3fd611d64c2b9c9d219a2a2b5821321c2a07f41",
    copies={
        "sha256:14e497815b06fed3789dee62111e49e249d18a77526f2e1bdd6a187e322b24d3": (
            "The spoken digits come from a mirror's repacked archive of the same clips, not upstream's file."
        )
    },
)
_CLIP = re.compile(r"(?:recordings/)?(\d)_[a-z]+_\d\.wav")
"""The digit, the speaker and one of the first ten takes."""
_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@DATASETS.register("spoken-digits")
@dataclass(frozen=True, kw_only=True)
class SpokenDigits(Source):
    """The paths of 600 clips, in which six speakers say each digit ten times."""

    citation = "The contributors to the Free Spoken Digit Dataset"
    modality = "sound"
    files = (_ARCHIVE,)

    def load(self, store: Downloader) -> Corpus:
        """Clips are named by their checksums, so a path always means one sound, and tells no answer."""
        rows = []
        for name, content in read_tar(store.fetch(_ARCHIVE)).items():
            if match := _CLIP.fullmatch(name):
                path = store.downloads / f"spoken_digits/{hashlib.sha256(content).hexdigest()[:16]}.wav"
                if not path.is_file() or path.read_bytes() != content:
                    with atomic_path(path) as partial:
                        partial.write_bytes(content)
                rows.append((f"clip-{path.stem}", str(path), _WORDS[int(match[1])]))
        if not rows:
            raise ValueError("no clip is named DIGIT_SPEAKER_TAKE.wav")
        return Corpus(answered_texts(sorted(rows)))
