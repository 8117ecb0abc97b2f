import importlib

import pytest

from faultsift.core import keys
from faultsift.core.jobs import Job
from faultsift.core.keys import module_digests


@pytest.fixture
def digest_of(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("method", "neighbour", "hints"):
        (tmp_path / f"{name}.py").write_text("")

    def digest(**sources):
        for name, source in sources.items():
            (path := tmp_path / f"{name.replace('_in_', '/')}.py").parent.mkdir(exist_ok=True)
            path.write_text(source)
        importlib.invalidate_caches()
        keys._read_module.cache_clear()
        return keys.code_digest(["method"])

    return digest


def test_comments_docstrings_and_layout_do_not_count(digest_of):
    plain = digest_of(method="def f(x):\n    return x + 1\n")
    assert digest_of(method='"""Doc."""\ndef f(x):\n    """More."""\n    return (x\n + 1)  # note\n') == plain
    assert digest_of(method="def f(x):\n    return x + 2\n") != plain


def test_imports_count_also_inside_functions(digest_of):
    source = "if TYPE_CHECKING:\n    import hints\ndef f():\n    from neighbour import g\n"
    deep = digest_of(method=source)
    assert digest_of(hints="x = 1") == deep
    assert digest_of(neighbour="g = 2") != deep


def test_a_users_package_counts_with_its_init_file_and_relative_imports(digest_of):
    sources = {"layers_in___init__": "from .dense import Dense", "layers_in_dense": "Dense = 1"}
    before = digest_of(method="from layers import Dense", **sources)
    assert digest_of(layers_in_dense="Dense = 2") != before


def test_a_public_name_leads_to_the_module_that_defines_it(digest_of):
    digest_of(method="from faultsift.coverage import tree_distance")
    assert "faultsift.coverage.distance" in keys.module_digests(["method"])


def test_a_key_follows_what_decides_the_result_and_nothing_else(tmp_path):
    def job(**fields):
        keys.file_digest.cache_clear()
        return Job("rule", "name", "faultsift.core.errors:run", **{"files": {"f": tmp_path / "f"}, **fields})

    (tmp_path / "f").write_text("one")
    key = job().key
    assert job(may_fail=True).key == key
    assert job(params={"a": 1, "b": 2}).key == job(params={"b": 2, "a": 1}).key != key
    assert job(inputs={"x": job()}).key != job(inputs={"x": job(params={"a": 1})}).key
    (tmp_path / "f").write_text("two")
    assert job().key != key


def test_a_part_that_cannot_be_imported_is_still_covered(tmp_path, monkeypatch):
    (extra := tmp_path / "shelf" / "extra").mkdir(parents=True)
    (extra.parent / "__init__.py").write_text("def load():\n    import shelf.extra.part\n")
    (extra / "__init__.py").write_text("import a_library_that_is_absent\n")
    (extra / "part.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    assert "shelf.extra.part" in module_digests(["shelf"])
