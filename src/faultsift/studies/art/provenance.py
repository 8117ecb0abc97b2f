"""What each algorithm's rule was compared with, and what is ours. The thesis itself spells out only three."""

from typing import Literal, NamedTuple


class Provenance(NamedTuple):
    rule: Literal["checked", "from memory", "ours"]
    """Only a checked rule may decide a claim of the thesis."""
    compared_with: str
    ours: str = ""


SOURCES = (
    "A checked rule agrees with the sources named. A rule from memory follows its paper, which we could not "
    "read again. A rule of ours has only its name and idea from a paper. The papers are Chan, Chen and "
    "Towey, Restricted Random Testing; Liu, Kuo and Chen, Dynamic Test Profiles in Adaptive Random Testing; "
    "and Mayer and Schneckenburger, Statistical Analysis and Enhancement of Random Testing Methods also "
    "under Constrained Resources. Stålhane and Brustad wrote the lecture notes Random Testing. The "
    "repositories are huangrubing/FSCS-CTSR, CDHZAYN/numerical-program-ART and ghZHM/adaptiveRandomTesting. "
    "The last two are students' work, and their code does not always do what their notes say."
)

_LEAN = "the formula that gives the lean"
_NOTES = "Stålhane and Brustad, for the plane"
_INVENTED = Provenance("ours", "nothing", "the whole rule")

PROVENANCE = {
    "fscs": Provenance(
        "checked", "Chan, Chen and Towey; FSCS-CTSR's code and F-ratios; Mayer and Schneckenburger's F-ratios"
    ),
    "rrt": Provenance(
        "checked",
        "its paper, by Chan, Chen and Towey; the thesis's steps; Mayer and Schneckenburger's F-ratios",
        "the patience; the ratio above four dimensions",
    ),
    "fscs-dnc": Provenance("checked", "Liu, Kuo and Chen, for how far to lean; the thesis's steps", _LEAN),
    "rrt-dnc": Provenance("checked", "the thesis's steps; Liu, Kuo and Chen", f"{_LEAN}; as for rrt"),
    "inverted-fscs": Provenance("checked", "the thesis's steps and equation"),
    "cg-farthest": _INVENTED,
    "cg-closest": _INVENTED,
    "dm-2l": _INVENTED,
    "static-partition": Provenance(
        "checked", "ghZHM's code; CDHZAYN's notes", "the grid's size; which cells touch"
    ),
    "random-partition": Provenance("checked", _NOTES),
    "bisection": Provenance("checked", f"{_NOTES}; CDHZAYN's notes", "the order of the axes"),
    "iterative-partition": Provenance("checked", "its paper's abstract; CDHZAYN's notes"),
    "proportional": Provenance(
        "ours", "the thesis's steps, which omit the proportion", "the proportion; the centre's size"
    ),
    "quasi-random": Provenance("from memory", "nothing", "the shake's size"),
    "diversity": Provenance("ours", "its paper's abstract, which names other searches", "the whole rule"),
    "divide-conquer": Provenance(
        "checked", "its paper's abstract; CDHZAYN's notes, for the cells", "the quota"
    ),
    "dmart": _INVENTED,
    "localization": Provenance("from memory", "nothing", "the number of candidates"),
}

CHECKED = [name for name, provenance in PROVENANCE.items() if provenance.rule == "checked"]
