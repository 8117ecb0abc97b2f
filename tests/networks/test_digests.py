"""One input has one digest, whatever the model, the batch and the file, and any change gives another."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from sklearn.dummy import DummyRegressor
from xxhash import xxh3_64_hexdigest

import faultsift as fs
from tests.networks.hub_models import TEXTS, tiny, tokenizer

PIXELS = np.random.default_rng(0).integers(256, size=(3, 8, 8, 3), dtype=np.uint8)
TABLE = pd.DataFrame(
    {
        "age": [30, 41, 30],
        "share": np.array([0.1, np.nan, 1 / 3], np.float32),
        "town": pd.Categorical(["Oslo", None, "7"]),
        "paid": [True, False, True],
        "day": pd.to_datetime(["2020-01-01", "2020-01-02", None]),
    }
)


def digests(data, model=None, **options):
    def zeros(batch):
        rows = next(iter(batch.values())) if isinstance(batch, dict) else batch
        return np.zeros(np.shape(rows)[0])

    return fs.capture(model or zeros, data, tolerance=1, **options).digest.tolist()


def test_texts_arrays_and_plain_pictures_keep_the_digests_of_the_first_release():
    assert digests(["é"]) == [xxh3_64_hexdigest("é".encode())]
    asked = pd.DataFrame({"question": ["Who?"], "context": ["Ada\n\nBob"]})
    assert digests(asked, text_column="question,context") == [xxh3_64_hexdigest(b"Who?\n\nAda\n\nBob")]
    assert digests(PIXELS) == [xxh3_64_hexdigest(each.tobytes()) for each in PIXELS]
    planes = PIXELS.transpose(0, 3, 1, 2) / np.float32(255)
    assert digests(list(map(Image.fromarray, PIXELS))) == [xxh3_64_hexdigest(p.tobytes()) for p in planes]


def test_a_picture_has_its_digest_at_any_size_and_in_any_lossless_file(tmp_path):
    pictures = list(map(Image.fromarray, PIXELS))
    for name, picture in zip(["a.png", "b.bmp", "c.tiff"], pictures, strict=True):
        picture.save(tmp_path / name)
    assert digests(tmp_path, image_size=4) == digests(pictures, preprocess=np.asarray) == digests(pictures)


def test_a_picture_counts_with_its_prompt(tmp_path):
    frame = pd.DataFrame({"image": str(tmp_path / "a.png"), "prompt": ["What?", "Where?"]})
    seen = []
    for pixels in PIXELS[:2]:
        Image.fromarray(pixels).save(tmp_path / "a.png")
        seen += digests(frame)
    assert len(set(seen)) == 4
    both = {"image": PIXELS[[0, 0, 1]], "prompt": ["a", "longer", "a"]}
    assert len(set(digests(both))) == 3
    assert digests({name: part[:1] for name, part in both.items()}) == digests(both)[:1]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_row_has_its_digest_in_any_file_and_for_any_model(tmp_path, form):
    model = DummyRegressor().fit(TABLE[["age"]], [1, 2, 3])
    expected = digests(TABLE)
    for rows in ([0, 1, 2], [2], [1]):
        part = TABLE.iloc[rows, ::-1].assign(id=rows, label=1)
        getattr(part, f"to_{form}")(tmp_path / f"t.{form}", index=False)
        assert digests(tmp_path / f"t.{form}", model) == [expected[row] for row in rows]
    assert expected[1] == xxh3_64_hexdigest(b"\0".join([b"41", b"2020-01-02", b"0", b"", b""]))


def test_every_feature_counts():
    changed = [TABLE[:1].assign(**{name: TABLE[name].iloc[1]}) for name in TABLE]
    assert len({digests(frame)[0] for frame in [TABLE, *changed]}) == 6
    rows = np.array([[1, 0, 2], [1, 2, 0], [1, 0, 3], [1, 0, 2]])
    assert digests(sparse.csr_matrix(rows)) == digests(sparse.csc_array(rows * 1.0))
    assert len(set(digests(sparse.csr_matrix(rows)))) == 3


def test_padding_does_not_count():
    model = tiny("bert", "ForSequenceClassification", num_labels=1)
    batches = [tokenizer()(texts, padding=True, return_tensors="pt") for texts in (TEXTS, TEXTS[:1])]
    assert digests(batches[0], model)[0] == digests(batches[1], model)[0]


def test_equal_rows_of_a_table_are_labelled_one_by_one():
    twins = pd.DataFrame({"age": [30, 30, 30]})
    pool = fs.capture(DummyRegressor().fit(twins, [1, 2, 3]), twins, tolerance=1)
    assert (len(set(pool.digest)), len(fs.Campaign(pool, method="random").next(3))) == (1, 3)
