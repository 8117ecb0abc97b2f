"""What the pipeline deletes can be computed again. So people's files are first moved out of its way."""

from collections.abc import Container, Iterable
from pathlib import Path

from faultsift.core.guard import is_campaign
from faultsift.core.jobs import RECORD_FILE
from faultsift.labelling.storage.places import KEPT_FOLDER, LABELS, kept_folder, rescue, subject_campaign
from faultsift.pipeline.records import checksum, read_record


def spare_results(folders: Iterable[Path], links: Iterable[Path] = ()) -> None:
    """Move what people put into the `folders` of results. Those that `links` name are served first."""
    linked = {link.resolve() for link in links}
    for folder in sorted(folders, key=lambda folder: folder.resolve() not in linked):
        if folder.parent.name.startswith("."):  # an unfinished job's
            continue
        written = read_record(folder).get("files", {})
        checksums = {each for _, each in written.values()}
        for file in sorted(folder.rglob("*")):
            name = file.relative_to(folder).as_posix()
            is_added = bool(written) and name not in written and name != RECORD_FILE and name[0] != "."
            if file.is_file() and (is_added or holds_work(file, checksums)):
                rescue(file, kept_folder(folder) / name)


def take_filled(results: Path, name: str) -> None:
    """Move to ``labels/`` any batch that was filled in where it lay, and a campaign from before."""
    earlier = results / KEPT_FOLDER / name / subject_campaign(name).name
    written = written_checksums(results)
    for file in (*results.glob(f"{name}/[!.~]*"), earlier):
        if file.is_file() and holds_work(file, written):
            rescue(file, LABELS / name / file.name)


def written_checksums(results: Path) -> set[str]:
    """Those of the files that runs may have copied to plain names."""
    folders = (
        each for rule in ("campaign", "summarise", "report") for each in results.glob(f"cache/{rule}/*/*")
    )
    return {checksum for each in folders for _, checksum in read_record(each).get("files", {}).values()}


def holds_work(file: Path, written: Container[str]) -> bool:
    """Whether this is a campaign, or a sheet of answers whose checksum is none that a job has `written`."""
    if file.suffix.lower() not in (".csv", ".xlsx"):
        return is_campaign(file)
    if checksum(file) in written:
        return False
    from faultsift.outputs.exchange.overwriting import find_loss

    return find_loss(file) is not None
