"""The figures that Bao's thesis prints."""

from itertools import product

SOURCE = "Zeran Bao, Exploration of Adaptive Random Test Replication Technology for Numerical Programs"

FSCS_F_RATIO = 0.671
FSCS_MILLISECONDS = 2.374
"""Both for a block of failure rate 0.01 in the plane."""

# By setting, as in its figure 5.
_DMART_F_RATIOS = """
0.914 0.982 0.977   0.773 0.959 0.990   0.857 0.922 0.952   0.890 0.972 0.972
0.839 0.972 0.963   0.865 0.992 0.998   0.913 0.982 0.997   0.858 0.961 1.025
"""
_DMART_MILLISECONDS = """
0.348 0.288 0.326   0.468 0.747 0.783   3.082 2.927 4.127   11.202 15.409 15.595
0.254 0.347 0.358   0.735 0.957 0.974   5.717 7.269 8.517   25.648 31.185 32.958
"""
DMART = {
    setting: (float(ratio), float(milliseconds))
    for setting, ratio, milliseconds in zip(
        product((2, 3), (0.01, 0.005, 0.002, 0.001), ("block", "strip", "point")),
        _DMART_F_RATIOS.split(),
        _DMART_MILLISECONDS.split(),
        strict=True,
    )
}
"""The F-ratio and the time of a run, by setting."""

RUNS = 1000
