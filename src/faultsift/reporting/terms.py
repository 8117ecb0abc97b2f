"""The field's short names, spelt out where a page first uses them."""

import re

from faultsift.reporting.section import Chart, Section, Table

TERMS = {
    "fault": "an input on which the model is wrong",
    "pool": "a set of inputs, with the model's outputs, from which some are chosen for labelling",
    "subject": "a model under test, with its data",
    "ranker": "a method that puts a pool in the order of labelling",
    "APFD*": "the chance that a fault is labelled before a correct input; 0.5 for a random order, 1 at best",
    "APFD": "the average percentage of faults detected, as more and more inputs are labelled",
    "RAUC": "the area under the curve of faults found, as a share of a perfect order's",
    "Gini": "the usual baseline, which labels first the inputs whose class probabilities are most even",
    "Sift": "our ranker, which learns from every label where the model is wrong",
    "no answers": "a ranker's whole order before it hears any label, which faultsift rank gives",
    "simple rule": "a task's usual formula for the model's own doubt, such as Gini for a classifier",
    "rival": "a ranker that others published; the best rival is picked for each pool with hindsight",
    "control": "a plain stand-in for a method; Sift's are stock classifiers that get all that it gets",
    "encoder": "a pretrained network that turns each input into a vector, whatever the model under test",
    "trace": "the values of the model's last hidden layer",
    "reference": "labelled inputs from outside the pool, usually from the training set",
    "DRT": "dynamic random testing; -P takes a cluster's top input, -R a random one, and D- weighs distances",
    "DeepGini": "the name of Gini in its own paper",
    "CTM": "inputs in the order of their own coverage",
    "CAM": "inputs in the order of the coverage that each adds",
    "MaxP": "the largest class probability, lowest first",
    "R²": "the share of the variance that a prediction explains; 1 at best",
    "RMSE": "the root of the mean squared error",
    "FGSM": "the fast gradient sign method, an attack of one step",
    "PGD": "projected gradient descent, an attack of many steps",
    "BIM": "the basic iterative method, an attack of many steps",
    "JSMA": "the saliency map attack, which changes a few pixels",
    "CW": "Carlini and Wagner's attack, which seeks the smallest change",
    "NC": "neuron coverage, the share of neurons that were ever active",
    "NAC": "neuron activation coverage, another name for NC",
    "KMNC": "k-multisection neuron coverage, of the parts of each neuron's range in training",
    "NBC": "neuron boundary coverage, of values beyond either end of that range",
    "SNAC": "strong neuron activation coverage, of values above that range",
    "TKNC": "top-k neuron coverage, of neurons that were among their layer's most active",
    "MLNC": "multi-layer neuron coverage, of the numbers of a layer's neurons that were active at once",
    "TTMLNC": "the share of the training set's MLNC states that tests produce",
    "TNMLNC": "the states that tests produce and the training set lacks, as a share of its own",
    "TSSID": "the mean distance between two activation trees of one class",
    "TSSOD": "the mean distance between activation trees of two classes",
    "CC": "cell coverage, of large changes in an LSTM's state at each step",
    "GC": "gate coverage, of high forget rates at each step",
    "SQP": "sequence coverage, of the patterns in the positive part of the state",
    "SQN": "the same for its negative part",
    "BC": "boundary coverage, of extreme values at each step",
    "SC": "step-wise coverage, of large changes between two steps",
    "TC": "temporal coverage, of patterns over a span of steps",
    "FSCS": "fixed-size candidate set, which runs the candidate furthest from all earlier tests",
    "DMART": "dynamic mirror adaptive random testing, which mirrors its tests into the rest of the domain",
    "F-ratio": "the tests needed to find a failure, as a share of those that random testing needs",
}

_TERM = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, TERMS))})s?(?![\w*])")


def terms_in(text: str) -> list[str]:
    """The terms that `text` uses, in the order of `TERMS`."""
    used = set(_TERM.findall(f"{text} {text.lower()}"))
    return [term for term in TERMS if term in used]


def words_of(section: Section) -> str:
    """What a section says itself: its prose, its headings, and those of its rows where a paper is studied."""
    if not section.spell_out:
        return ""
    words = [section.finding, *section.more_findings, section.summary]
    words += (f"{each.claim} {each.ours}" for each in [*section.claims, *section.questions])
    for block in section.blocks:
        words += [block.title, block.caption, block.y_title if isinstance(block, Chart) else ""]
        if isinstance(block, Table):
            words += [column.title for column in block.columns]
            words += [row[0] for row in block.rows if section.source and isinstance(row[0], str)]
    return " ".join(words)
