import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultsift.core.errors import FaultsiftError
from faultsift.outputs import checks
from faultsift.outputs.arrow import from_texts
from faultsift.outputs.layers import Layers
from faultsift.outputs.parquet import OutputsWriter
from faultsift.outputs.read import Needs, iter_outputs, iter_pieces, read_outputs
from faultsift.outputs.table import NO_CLASS, NO_LABEL, Outputs
from faultsift.outputs.texts import IdCheck, Texts
from faultsift.ranking.base import RANKERS
from faultsift.ranking.rank import rank
from faultsift.ranking.streaming import rank_file

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1.parquet"


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(checks, "_CHUNK_ROWS", 16)


def full_table(count=50, seed=0):
    rng = np.random.default_rng(seed)
    return Outputs(
        logits=rng.normal(size=(count, 3)),
        trace=rng.normal(size=(count, 4)),
        labels=np.array(["9", "1", "x", None, "none of these"])[rng.integers(0, 5, count)],
        ids=[f"{row:03}" for row in range(count)],
        classes=["9", "1", "x"],
        kind="clean",
        input=[None if row == 1 else f"=é{row}" for row in range(count)],
        source=range(count),
        digest=[f"{row:x}" for row in range(count)],
        layers=Layers(["a", "b"], ["conv", "output"], [rng.random((count, 2)), rng.random((count, 3))]),
        provenance={"seed": seed},
    )


def assert_same(found, expected):
    for name in ("ids", "probs", "logits", "trace", "labels", "kind", "input", "source", "digest", "classes"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)
    assert (found.provenance, found.layers.roles) == (expected.provenance, expected.layers.roles)
    for ours, theirs in zip(found.layers.values, expected.layers.values, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_round_trip(tmp_path):
    full_table().save(tmp_path / "pool.parquet")
    assert_same(read_outputs(tmp_path / "pool.parquet"), full_table())
    assert pq.read_schema(tmp_path / "pool.parquet").field("probs").type.list_size == 3


def test_a_regression_round_trip(tmp_path):
    Outputs(value=[1.5, -2], trace=[[1], [2]]).save(tmp_path / "pool.parquet")
    assert read_outputs(tmp_path / "pool.parquet").value.tolist() == [1.5, -2]


def test_version_2_opens_whole():
    pool = read_outputs(VERSION_1.with_name("version-2.parquet"))
    assert (pool.task.threshold, pool.task.show_outputs(pool)) == ((0.5, 0.3), ["joy; fear", "fear"])
    assert (pool.faults.tolist(), pool.encoded.tolist()) == ([True, False], [[1, 0], [0, 1]])
    first = pool.to_pandas().loc[0, ["id", "input", "output", "label", "latency", "shop"]]
    assert first.tolist() == ["a", "one", "x", "joy", 1.5, "north"]
    assert (pool.grades, pool.messages, pool.opinions) == (None, None, {})


def test_version_1_opens_whole():
    pool = read_outputs(VERSION_1)
    assert (pool.ids.tolist(), pool.classes) == (["007", "b", "c"], ("cat", "dog"))
    assert pool.logits.tolist() == [[1, 0], [0, 0], [-2, 2]]
    np.testing.assert_allclose(pool.probs[:, 0], [0.7310586, 0.5, 0.0179862], atol=1e-7)
    assert pool.trace.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert pool.labels.tolist() == [1, NO_LABEL, NO_CLASS]
    assert pool.kind.tolist() == ["clean", "clean", "fgsm"]
    assert (pool.input.tolist(), pool.source.tolist()) == (["café", None, "=A1"], [None, None, "b"])
    assert (pool.layers.names, pool.layers.roles) == (("conv1",), ("conv",))
    assert pool.layers.values[0].tolist() == [[0.5], [1.5], [2.5]]
    assert pool.provenance == {"model": "tiny"}


def test_bytes_do_not_depend_on_the_chunks(tmp_path):
    pool = full_table()
    pool.save(tmp_path / "whole.parquet")
    with OutputsWriter(tmp_path / "parts.parquet") as writer:
        for start in range(0, 50, 7):
            writer.write(pool.take(slice(start, start + 7)))
    for ending in ("parquet", "layers.arrow"):
        assert (tmp_path / f"whole.{ending}").read_bytes() == (tmp_path / f"parts.{ending}").read_bytes()


def test_a_failed_write_leaves_what_was_there(tmp_path):
    full_table().save(tmp_path / "pool.parquet")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(KeyboardInterrupt), OutputsWriter(tmp_path / "pool.parquet") as writer:
        writer.write(full_table(seed=1))
        raise KeyboardInterrupt
    with pytest.raises(FaultsiftError, match="'000' is a duplicate"), OutputsWriter(writer.path) as writer:
        writer.write(full_table(32))
        writer.write(full_table(1))
    with pytest.raises(FaultsiftError, match="no rows"), OutputsWriter(writer.path):
        pass
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_layers_are_tied_to_their_outputs(tmp_path):
    full_table().save(tmp_path / "a.parquet")
    full_table(seed=1).save(tmp_path / "b.parquet")
    (tmp_path / "b.layers.arrow").replace(tmp_path / "a.layers.arrow")
    assert read_outputs(tmp_path / "b.parquet").layers is None
    with pytest.raises(FaultsiftError, match="other outputs"):
        read_outputs(tmp_path / "a.parquet").layers.select("all")
    Outputs(probs=[0.5]).save(tmp_path / "a.parquet")
    assert not (tmp_path / "a.layers.arrow").exists()


def test_a_folder_is_one_table(tmp_path):
    pool = full_table()
    pool.take(slice(20, 50)).save(tmp_path / "part-1.parquet")
    pool.take(slice(20)).save(tmp_path / "part-0.parquet")
    assert_same(read_outputs(tmp_path), pool)
    pool.take([21]).save(tmp_path / "part-2.parquet")
    with pytest.raises(FaultsiftError, match=r"part-2\.parquet, row 0: the id '021' is a duplicate"):
        read_outputs(tmp_path)
    Outputs(probs=[0.5]).save(tmp_path / "part-2.parquet")
    with pytest.raises(FaultsiftError, match=r"part-2\.parquet: One part has the classes"):
        read_outputs(tmp_path)


def test_rows_without_ids_are_numbered_across_files(tmp_path):
    for name, rows in {"a": 20, "b": 0, "c": 3}.items():
        probs = pa.array([[0.5, 0.5]] * rows, pa.list_(pa.float32()))
        pq.write_table(pa.table({"probs": probs}), tmp_path / f"{name}.parquet")
    assert read_outputs(tmp_path).ids.tolist() == [str(row) for row in range(23)]


def test_chunks_hold_only_what_was_asked_for(tmp_path):
    full_table().save(tmp_path / "pool.parquet")
    chunks = [piece.outputs for piece in iter_pieces(tmp_path / "pool.parquet", {}, Needs(["logits"]))]
    assert [len(chunk) for chunk in chunks] == [16, 16, 16, 2]
    assert [chunks[0].trace, chunks[0].labels, chunks[0].input, chunks[0].layers] == [None] * 4
    assert chunks[1].take([3, 0]).ids.tolist() == ["019", "016"]
    np.testing.assert_array_equal(Outputs.concatenate(chunks).probs, full_table().probs)
    with pytest.raises(FaultsiftError, match="Map roles to columns"):
        next(iter_outputs(tmp_path / "pool.parquet", columns=["trace"]))


def test_a_newer_version_is_refused(tmp_path):
    table = pq.read_table(VERSION_1).replace_schema_metadata({"faultsift": json.dumps({"version": 4})})
    pq.write_table(table, tmp_path / "new.parquet")
    with pytest.raises(FaultsiftError, match=r"version 4.*Upgrade"):
        read_outputs(tmp_path / "new.parquet")


def test_reading_and_writing_do_not_import_pandas(tmp_path):
    script = (
        "import sys, faultsift as fs; pool = fs.read_outputs(sys.argv[1]); pool.take([1]).save(sys.argv[2]);"
        "assert not {'pandas', 'torch', 'openpyxl'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, VERSION_1, tmp_path / "copy.parquet"], check=True)


@given(
    st.lists(st.text("ab\0é", min_size=1, max_size=3).map(lambda text: text * 3), min_size=2, max_size=9),
    st.booleans(),
)
def test_the_streamed_id_check_agrees_with_a_set(names, long):
    names = [name + "x" * 300 * long for name in names]
    column = from_texts(names)
    parts = [Texts(column[:1]), Texts(column[1:])]
    check = IdCheck()
    for part in parts:
        check.add(part)
    if len(set(names)) == len(names):
        check.finish(lambda: parts)
    else:
        first = next(row for row, name in enumerate(names) if name in names[:row])
        with pytest.raises(FaultsiftError, match=f"Row {first}: "):
            check.finish(lambda: parts)


@pytest.mark.parametrize("read", [pq.read_table, lambda path: pq.ParquetFile(path).read()])
def test_ids_are_checked_again_once_another_program_has_written_the_file(tmp_path, read):
    Outputs(probs=[0.1, 0.9], ids=["a", "b"]).save(path := tmp_path / "pool.parquet")
    pq.write_table(read(path).take([0, 0]), path)
    with pytest.raises(FaultsiftError, match="'a' is a duplicate"):
        read_outputs(path)


@pytest.mark.parametrize("budget", [1, 7, 50])
def test_skipping_hopeless_rows_changes_no_ranking(tmp_path, monkeypatch, budget):
    monkeypatch.setattr(checks, "_CHUNK_ROWS", 16)
    pool = Outputs(probs=np.random.default_rng(0).integers(0, 21, 200) / 20)  # with many ties
    pool.save(tmp_path / "pool.parquet")
    streamed = rank_file(RANKERS.create("gini"), tmp_path / "pool.parquet", None, None, budget=budget, seed=3)
    assert streamed["id"].tolist() == rank(pool, "gini", budget=budget, seed=3).id.tolist()
