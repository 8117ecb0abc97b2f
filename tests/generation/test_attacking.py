import numpy as np
import pytest
from PIL import Image
from torch import nn

from faultsift.core.errors import FaultsiftError
from faultsift.datasets.examples import Examples
from faultsift.generation.joint.generate import generate
from faultsift.generation.perturbation.attack import attack
from faultsift.outputs.read import read_outputs
from tests.generation.toys import predict, toy_images, toy_model


def examples(inputs=None, labels=None):
    inputs = toy_images() if inputs is None else inputs
    return Examples(inputs, range(len(inputs)), labels, classes=tuple("abcd"))


class Wrapped(nn.Module):
    def __init__(self, before=lambda x: x, after=lambda x: x):
        super().__init__()
        self.model, self.dropout, self.before, self.after = toy_model(), nn.Dropout(0.9), before, after

    def forward(self, x):
        return self.after(self.dropout(self.model(self.before(x))))


@pytest.mark.parametrize(
    "make",
    [
        lambda: Wrapped().double(),
        lambda: Wrapped(before=lambda x: x.mul_(2).div_(2)),
        lambda: Wrapped(after=lambda x: x.softmax(1)),
        lambda: Wrapped(after=lambda x: {"logits": x.log_softmax(1)}),
        lambda: Wrapped().requires_grad_(False),
    ],
)
def test_how_a_model_is_dressed_changes_nothing(make):
    model = make().train()
    plain, dressed = (attack(each, examples(), ["bim"]) for each in (toy_model(), model))
    assert np.array_equal(plain.tests.inputs, dressed.tests.inputs)
    assert model.training


def test_a_recurrent_model_on_plain_sequences():
    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm = nn.LSTM(6, 4, batch_first=True)

        def forward(self, x):
            return self.lstm(x)[0][:, -1]

    sequences = examples(toy_images()[:, 0])
    assert attack(Recurrent(), sequences, ["fgsm"]).figures["fgsm"]["largest_change"] == pytest.approx(0.1)
    with pytest.raises(FaultsiftError, match="blur needs N×C×H×W"):
        attack(Recurrent(), sequences, ["blur"])
    with pytest.raises(FaultsiftError, match="8-bit images are"):
        attack(Recurrent(), sequences, ["fgsm"], eight_bit=True)


def test_partly_labelled_inputs_stay_so(tmp_path, caplog):
    labels = predict(toy_model(), toy_images())
    labels[:5] = -1
    attacked = attack(toy_model(), examples(labels=labels), ["pgd:epsilon=0.5"])
    attacked.save(tmp_path)
    assert attacked.successes.all()
    assert np.array_equal(attacked.outputs.labels, labels)
    assert list(np.load(tmp_path / "tests.npz")["labels"][4:6]) == ["", "abcd"[labels[5]]]
    assert "5 inputs have no label" in caplog.text


def test_ids_that_would_clash_are_refused():
    once = attack(toy_model(), examples(), ["clean", "fgsm"]).tests
    with pytest.raises(FaultsiftError, match="would be given twice"):
        attack(toy_model(), once, ["clean", "fgsm"])


def test_plain_arrays_and_labels_give_what_examples_do(tmp_path):
    labels = predict(toy_model(), toy_images())
    plain = attack(toy_model(), toy_images(), "fgsm", labels=labels, out=tmp_path)
    assert plain.figures == attack(toy_model(), examples(labels=labels), ["fgsm"]).figures
    assert np.array_equal(np.load(tmp_path / "tests.npz")["inputs"], plain.tests.inputs)
    assert "success_rate" in plain._repr_html_()
    with pytest.raises(FaultsiftError, match="no option 'clases'"):
        attack(toy_model(), toy_images(), clases="abcd")
    with pytest.raises(FaultsiftError, match="2 labels for 12 inputs"):
        attack(toy_model(), toy_images(), labels=[0, 1])


def test_generating_from_python_shows_each_test_beside_its_start(tmp_path):
    tests = generate([toy_model(), toy_model()], toy_images(), count=20, steps=2, epsilon=0.02, out=tmp_path)
    assert len(tests.faults) == 20 and tests.set_aside == 0 and not tests.faults.any()
    for name in ("outputs.parquet", "outputs-2.parquet"):
        saved = read_outputs(tmp_path / name)
        starts = [np.array(Image.open(tmp_path / path)) for path in saved.attributes["original"]]
        assert np.array_equal(starts, np.rint(255 * toy_images()[saved.source.astype(int), 0]))
    with pytest.raises(FaultsiftError, match="Did you mean 'steps'"):
        generate(toy_model(), toy_images(), stesp=1)
