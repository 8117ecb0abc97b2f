"""The versions of the libraries that decide a result."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from faultsift import __version__

_LIBRARIES = (
    *("numpy", "scipy", "scikit-learn", "numba", "pyarrow", "torch", "transformers"),
    *("xgboost", "xgboost-cpu", "onnxruntime", "rdkit", "snakemake"),
)


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "faultsift": __version__}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions
