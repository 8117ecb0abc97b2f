import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import faultsift as fs
from faultsift.datasets.examples import Examples
from faultsift.networks.inference.capture import Capture
from faultsift.networks.loading.models import load_data
from faultsift.networks.loading.saved import build_network

PIXELS = np.random.default_rng(0).integers(256, size=(12, 3, 6, 6), dtype=np.uint8)
IMAGES = PIXELS / np.float32(255)
LABELS = np.arange(12) % 3


def make_net():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(3, 4, 3),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(0.5),
        nn.Linear(64, 5),
        nn.ReLU(inplace=True),
        nn.Linear(5, 3),
    )


@pytest.fixture
def net():
    return make_net()


def plainly(net, images=IMAGES, upto=None):
    with torch.no_grad():
        return net.eval()[:upto](torch.from_numpy(images)).numpy()


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def write_folder(folder, names, pixels=PIXELS):
    for name, image in zip(names, pixels, strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.transpose(1, 2, 0)).save(folder / name, format="png")
    return folder


def test_a_model_in_training_mode_is_evaluated_and_given_back_as_it_came(net):
    net[1].eval()
    modes = [part.training for part in net.modules()]
    pool = fs.capture(net, IMAGES, layers=True)
    with pytest.raises(fs.FaultsiftError, match=r"failed on inputs of shape \(12, 3, 5, 6\)"):
        fs.capture(net, IMAGES[:, :, :5], layer="5")
    assert [part.training for part in net.modules()] == modes
    assert not any(part._forward_hooks or part._forward_pre_hooks for part in net.modules())
    assert_close(pool.logits, plainly(net))
    assert_close(pool.trace, plainly(net, upto=7))
    assert_close(pool.layers.select("hidden")[0], plainly(net, upto=3).mean((2, 3)))


def test_a_named_layer_is_read_before_an_in_place_relu(net):
    trace = fs.capture(net, IMAGES, layer="5").trace
    assert trace.min() < 0
    assert_close(trace, plainly(net, upto=6))


@pytest.mark.parametrize("ending", [nn.Softmax(dim=1), nn.LogSoftmax(dim=1)])
def test_softmax_is_never_applied_twice(net, ending):
    pool = fs.capture(nn.Sequential(net, ending), IMAGES, batch_size=5)
    assert_close(pool.logits, plainly(net))
    assert_close(pool.trace, plainly(net, upto=7))


def test_each_call_of_a_shared_module_can_be_named():
    relu, x = nn.ReLU(), IMAGES[:, 0, 0]
    net = nn.Sequential(nn.Linear(6, 5), relu, nn.Linear(5, 4), relu, nn.Linear(4, 2))
    assert_close(fs.capture(net, x, layer="1").trace, plainly(net, x, upto=2))
    assert_close(fs.capture(net, x, layer="1#2").trace, plainly(net, x, upto=4))


def test_a_model_that_works_in_place_leaves_the_callers_array_alone():
    given = IMAGES[:, 0, 0] - 0.5
    before = given.copy()
    fs.capture(nn.Sequential(nn.ReLU(inplace=True), nn.Linear(6, 2)), given)
    np.testing.assert_array_equal(given, before)


def dataset(*tensors):
    return TensorDataset(*map(torch.from_numpy, tensors))


FORMS = {
    "float64": lambda: IMAGES.astype(np.float64),
    "tensor": lambda: torch.from_numpy(IMAGES).requires_grad_(),
    "list of tensors": lambda: list(torch.from_numpy(IMAGES)),
    "bytes": lambda: PIXELS,
    "channels last": lambda: PIXELS.transpose(0, 2, 3, 1),
    "pictures": lambda: [Image.fromarray(image.transpose(1, 2, 0)) for image in PIXELS],
    "data set": lambda: dataset(IMAGES),
    "loader": lambda: DataLoader(dataset(IMAGES), batch_size=5),
    "loader of dicts": lambda: DataLoader([{"image": image, "name": "n"} for image in IMAGES], batch_size=5),
    "generator of batches": lambda: (IMAGES[start : start + 5] for start in (0, 5, 10)),
    "keywords": lambda: {"input": IMAGES},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_same_images_gives_the_same_outputs(net, form):
    pool = fs.capture(net, FORMS[form]())
    assert_close(pool.logits, plainly(net))
    assert pool.ids.tolist() == [str(row) for row in range(12)]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
def test_an_npz_brings_its_labels_ids_and_classes(net, tmp_path, save, order):
    ids = [f"00{row}" for row in range(12)]
    save(tmp_path / "d.npz", X=np.asarray(IMAGES, order=order), y=LABELS, id=ids, classes=list("abc"))
    pool, examples = fs.capture(net, tmp_path / "d.npz"), load_data(tmp_path / "d.npz", net)
    assert_close(pool.logits, plainly(net))
    np.testing.assert_array_equal(examples.inputs, IMAGES)
    for found in (pool, examples):
        assert (found.ids.tolist(), found.labels.tolist(), found.classes) == (ids, list(LABELS), tuple("abc"))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": IMAGES, "b": IMAGES}, "Call that one `x`"),
        ({"x": IMAGES, "y": LABELS[:5]}, "12 inputs"),
        ({"x": np.array([{}], dtype=object)}, "never unpickled"),
        ({"x": IMAGES[:0]}, "nothing in"),
        ({"x": IMAGES, "y": LABELS + 1}, "first-label"),
        ({"x": IMAGES, "id": ["a"] * 12}, "'a'"),
        ({"x": np.where(np.arange(12)[:, None, None, None] == 7, np.nan, IMAGES)}, "input 7"),
    ],
)
def test_a_bad_npz_is_refused_and_nothing_is_written(net, tmp_path, arrays, message):
    np.savez(tmp_path / "d.npz", **arrays)
    with pytest.raises(fs.FaultsiftError, match=message):
        fs.capture(net, tmp_path / "d.npz", path=tmp_path / "out.parquet")
    assert not (tmp_path / "out.parquet").exists()


def test_labels_come_from_a_loader_or_from_the_caller(net):
    loader = DataLoader(dataset(IMAGES, LABELS), batch_size=5)
    assert fs.capture(net, loader, classes=[3, 2, 1]).labels.tolist() == list(LABELS)
    named = fs.capture(net, loader, labels=["B", None] * 6, ids=range(100, 112), classes="abc")
    assert (named.labels.tolist(), named.ids[-1]) == ([1, -1] * 6, "111")
    examples = load_data(IMAGES[:2], net, labels=["c", "a"], ids="xy", classes="abc")
    assert (examples.labels.tolist(), examples.ids.tolist()) == ([2, 0], ["x", "y"])
    assert fs.capture(net, IMAGES, labels=LABELS + 1, first_label=1).labels.tolist() == list(LABELS)
    with pytest.raises(fs.FaultsiftError, match="5 labels for 12 inputs"):
        fs.capture(net, IMAGES, labels=LABELS[:5])


def test_the_very_same_input_has_the_same_digest(net):
    digest = fs.capture(net, IMAGES[[0, 1, 0]]).digest
    assert digest[0] == digest[2] != digest[1]


def test_a_folder_gives_labels_and_paths_and_skips_what_it_cannot_read(net, tmp_path, caplog):
    names = ["cat/a.png", "cat/deep/b.PNG", "dog/c.png", "emu/d.png", "loose.png"]
    write_folder(tmp_path, names)
    (tmp_path / "dog/cut.png").write_bytes((tmp_path / "dog/c.png").read_bytes()[:60])
    (tmp_path / "dog/._c.png").write_text("resource fork")
    (tmp_path / "dog/notes.txt").write_text("no image")
    (tmp_path / "dog/loop").symlink_to(tmp_path)
    pool = fs.capture(net, tmp_path)
    assert_close(pool.logits, plainly(net)[:5])
    assert (pool.ids.tolist(), pool.labels.tolist()) == (names, [0, 0, 1, 2, -1])
    assert pool.classes == ("cat", "dog", "emu")
    assert pool.input[0] == str(tmp_path.resolve() / "cat/a.png")
    assert caplog.text.count("Skipped") == 1
    assert "cut.png" in caplog.text


def test_subfolders_are_matched_to_classes_by_name(net, tmp_path, caplog):
    write_folder(tmp_path, ["Dog/a.png", "cat/b.png", "new/c.png"])
    assert fs.capture(net, tmp_path, classes=["cat", "emu", "dog"]).labels.tolist() == [2, 0, -1]
    assert "subfolders new" in caplog.text


def test_numbered_subfolders_are_class_numbers(tmp_path):
    write_folder(tmp_path, [f"{number}/a.png" for number in range(11)])
    pool = fs.capture(nn.Sequential(nn.Flatten(), nn.Linear(108, 11)), tmp_path)
    assert pool.labels.tolist() == [int(name.split("/")[0]) for name in pool.ids]


def test_pictures_of_any_mode_size_and_orientation_are_converted(net, tmp_path):
    grey = PIXELS[0, 0]
    turned = Image.Exif()
    turned[0x0112] = 3
    Image.fromarray(grey).save(tmp_path / "a.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "b.png")
    Image.fromarray(grey).convert("RGBA").save(tmp_path / "c.png")
    Image.fromarray(grey[::-1, ::-1]).save(tmp_path / "d.png", exif=turned)
    Image.fromarray(grey).resize((9, 20)).save(tmp_path / "e.jpg")
    with pytest.raises(fs.FaultsiftError, match=r"e\.jpg.*--image-size"):
        fs.capture(net, tmp_path)
    pool = fs.capture(net, tmp_path, image_size=6)
    assert (len(pool), len(set(pool.digest[:4]))) == (5, 1)


def test_preprocess_prepares_pictures_and_texts(net, tmp_path):
    write_folder(tmp_path, ["a.png"])
    pool = fs.capture(
        net, tmp_path, preprocess=lambda image: np.asarray(image).transpose(2, 0, 1) / 127.5 - 1
    )
    assert_close(pool.logits, plainly(net, IMAGES[:1] * 2 - 1))

    counter = nn.Sequential(nn.Linear(1, 2))
    pool = fs.capture(counter, ["a", "ccc", "bb"], preprocess=lambda texts: [[len(t) * 1.0] for t in texts])
    assert pool.trace.ravel().tolist() == [1, 3, 2]
    with pytest.raises(fs.FaultsiftError, match="--preprocess"):
        fs.capture(counter, ["a"])


TEXTS = Examples(
    ["good", "a bad bad film", "", "so very good a film it is"] * 3, range(12), LABELS, None, "abc"
)


@settings(max_examples=8)
@given(st.integers(1, 13), st.sampled_from(["textcnn", "textrnn"]))
def test_texts_keep_their_order_whatever_the_batch_size(size, architecture):
    network = build_network(architecture, TEXTS, 0).eval()
    pool = fs.capture(network, TEXTS, batch_size=size)
    with torch.no_grad():
        assert_close(pool.logits, [network(network.encode([text]))[0].numpy() for text in TEXTS.inputs])
    assert (pool.input.tolist(), pool.labels.tolist()) == (TEXTS.inputs.tolist(), list(LABELS))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_table_gives_texts_ids_and_labels(tmp_path, suffix, caplog):
    frame = pd.DataFrame(
        {
            "ID": ["007", "1e5", "NA"],
            "Review": ["good", None, "a,\nb"],
            "Label": list("cab"),
            "stars": [1, 5, 2],
        }
    )
    path = tmp_path / f"texts.{suffix}"
    options = {"orient": "records", "lines": True} if suffix == "jsonl" else {"index": False}
    getattr(frame, f"to_{suffix.removesuffix('l')}")(path, **options)
    pool = fs.capture(build_network("textcnn", TEXTS, 0), path)
    assert (pool.ids.tolist(), pool.input.tolist()) == (["007", "1e5", "NA"], ["good", "", "a,\nb"])
    assert (pool.labels.tolist(), pool.attributes.to_dict("list")) == ([2, 0, 1], {"stars": [1, 5, 2]})
    assert "1 of 3 texts were empty" in caplog.text


def test_columns_can_be_named_and_must_be_where_it_is_unclear(tmp_path):
    network, frame = build_network("textcnn", TEXTS, 0), pd.DataFrame({"one": ["x"], "two": ["b"]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(fs.FaultsiftError, match="--columns input=one "):
        fs.capture(network, tmp_path / "t.csv")
    for data in (tmp_path / "t.csv", frame):
        pool = fs.capture(network, data, text_column="one", label_column="two")
        assert (pool.input.tolist(), pool.labels.tolist()) == (["x"], [1])


def test_a_regression_gives_values():
    examples = Examples(IMAGES.repeat(3, 2).repeat(3, 3), range(12), values=LABELS)
    network = build_network("lenet1", examples, 0)
    assert_close(fs.capture(network, examples).value, plainly(network.layers, examples.inputs.copy())[:, 0])


def test_anything_with_predict_proba_is_a_model(tmp_path):
    from sklearn.naive_bayes import GaussianNB

    frame, labels = pd.DataFrame(IMAGES[:, 0, 0], columns=list("uvwxyz")), LABELS + 1
    model = GaussianNB().fit(frame, labels)
    pool = fs.capture(model, frame, labels=labels, path=tmp_path / "pool.parquet")
    assert_close(pool.probs, model.predict_proba(frame))
    assert (pool.classes, pool.labels.tolist()) == (("1", "2", "3"), list(LABELS))


def test_a_batch_that_is_too_large_is_halved(net):
    def small_gpu(module, inputs):
        if len(inputs[0]) > 3:
            raise torch.OutOfMemoryError("CUDA out of memory")

    expected = plainly(net)
    net[5].register_forward_pre_hook(small_gpu)
    assert_close(fs.capture(net, IMAGES, layers=True).logits, expected)


class Counting(nn.Module):
    def __init__(self, limit=np.inf, scale=1):
        super().__init__()
        torch.manual_seed(0)
        self.head, self.seen, self.limit, self.scale = nn.Linear(2, 3), 0, limit, scale

    def forward(self, x):
        self.seen += len(x)
        if self.seen > self.limit:
            raise KeyboardInterrupt
        return self.head(x * self.scale)


@pytest.mark.parametrize(
    ("change", "computed"), [(None, 1809), ("input", 5905), ("weights", 10_000), ("code", 10_001)]
)
def test_an_interrupted_capture_resumes_with_what_is_still_true(tmp_path, change, computed):
    x, path = np.random.default_rng(0).random((10_000, 2), dtype=np.float32), tmp_path / "pool.parquet"
    with pytest.raises(KeyboardInterrupt):
        Capture.of(Counting(limit=9000), x).save(path)
    assert not path.exists()
    model = Counting(scale=2 if change == "code" else 1)
    x[5] += change == "input"
    model.head.bias.data += 1e-6 * (change == "weights")
    pool = fs.capture(model, x, path=path)
    assert model.seen == computed
    np.testing.assert_array_equal(pool.logits, fs.capture(model, x).logits)
    assert pool.ids[-1] == "9999"
    assert list(tmp_path.iterdir()) == [path]


def test_data_that_number_the_classes_in_another_order_are_matched_by_name(net):
    examples = Examples(IMAGES[:2], "xy", [0, 1], classes=("emu", "cat"))
    assert fs.capture(net, examples, classes=["cat", "dog", "emu"]).labels.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ([], {}, "nothing in"),
        (None, {}, "NoneType cannot be"),
        ((IMAGES, LABELS), {}, "labels="),
        ([{"text": "a"}], {}, "is a dict"),
        ("a sentence", {}, "texts go in a list"),
        (IMAGES, {"labels": dict(enumerate(LABELS))}, "with_labels"),
        (IMAGES, {"batch_size": 0}, "batch size"),
        (IMAGES, {"weights": "net.pt"}, "model's name"),
    ],
)
def test_what_cannot_be_captured_is_named(net, inputs, options, message):
    with pytest.raises(fs.FaultsiftError, match=message):
        fs.capture(net, inputs, **options)


class Masked(nn.Module):
    def forward(self, values, mask=None):
        return values if mask is None else values * mask


def test_an_array_that_the_model_names_as_an_argument_reaches_it(tmp_path):
    x, mask = IMAGES[:, 0, 0, :3], IMAGES[:, 1, 0, :3]
    np.savez(tmp_path / "data.npz", x=x, mask=mask, weight=mask, y=LABELS)
    rows = [{"x": a, "mask": b, "weight": b} for a, b in zip(x, mask, strict=True)]
    for data in (tmp_path / "data.npz", DataLoader(rows, batch_size=5)):
        assert_close(fs.capture(Masked(), data).logits, x * mask)
    with pytest.raises(fs.FaultsiftError, match="the texts query, text"):
        fs.capture(lambda texts: texts, DataLoader([{"query": "a", "text": "b"}]))


def test_a_mapped_file_is_read_whole_and_in_order(tmp_path):
    np.save(tmp_path / "x.npy", x := np.arange(15_000, dtype=">f4").reshape(-1, 3))
    assert_close(fs.capture(Masked(), tmp_path / "x.npy").logits, x)
