import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.core.yaml_files import read_yaml


def read(folder, text):
    (folder / "a.yaml").write_text(text)
    return read_yaml(folder / "a.yaml")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: [no, yes, on, 1e3, 010]", ["no", "yes", "on", "1e3", "010"]),
        ("a: [Why?, {text: Is it good? Yes.}]", ["Why?", {"text": "Is it good? Yes."}]),
        ('{\n\t"a": 1\n}', "1"),
    ],
)
def test_values_stay_as_they_were_written(tmp_path, text, value):
    assert read(tmp_path, text) == {"a": value}


@pytest.mark.parametrize("text", ["a: 1\na: 2", "a: " + "[" * 100_000], ids=["repeated", "deep"])
def test_a_repeated_key_and_endless_nesting_are_refused(tmp_path, text):
    with pytest.raises(FaultsiftError, match=r"a\.yaml.*Correct the YAML"):
        read(tmp_path, text)
