"""One made-up model's outputs, in the shapes that other tools export them."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

WORDS = ("cat", "dog", "emu", "fox", "gnu")


@dataclass
class Model:
    classes: list
    probs: np.ndarray
    truth: list
    features: dict

    @classmethod
    def make(cls, classes, rows=12, seed=0):
        """Every class is predicted and is true somewhere, and the first input is a fault."""
        rng, count = np.random.default_rng(seed), len(classes)
        top = rng.permutation(np.arange(rows) % count)
        probs = rng.dirichlet(np.ones(count), rows)
        for row, best in zip(probs, top, strict=True):
            row[[best, row.argmax()]] = row[[row.argmax(), best]]
            row[best] += 0.05
        truth = np.where(rng.random(rows) < 0.15, (top + 1) % count, top)
        truth[0] = (top[0] + 1) % count
        features = {"age": rng.integers(18, 80, rows), "width": rng.normal(3, 2, rows).round(2)}
        features |= {"ratio": rng.random(rows).round(3) ** 2, "region": rng.choice(["north", "south"], rows)}
        probs = (probs / probs.sum(axis=1, keepdims=True)).round(5)
        return cls(list(classes), probs, [classes[at] for at in truth], features)

    @property
    def ids(self):
        return [f"r{row}" for row in range(len(self.probs))]

    @property
    def predicted(self):
        return [self.classes[at] for at in self.probs.argmax(axis=1)]

    @property
    def confidence(self):
        return self.probs.max(axis=1)

    @property
    def logits(self):
        return (np.log(self.probs + 1e-9) + 2).round(5)

    def spread(self, form, scores=None):
        scores = self.probs if scores is None else scores
        return {form.format(name): scores[:, at] for at, name in enumerate(self.classes)}

    def best(self, most=None):
        """Each row's classes and probabilities, the likeliest first."""
        return [[(self.classes[at], float(row[at])) for at in np.argsort(-row)[:most]] for row in self.probs]

    def ranks(self, names, scores, most, first=1):
        best = self.best(most)
        return {
            form.format(rank + first): [row[rank][part] for row in best]
            for part, form in enumerate((names, scores))
            for rank in range(most)
        }

    def tuned(self, threshold=0.3):
        return [self.classes[int(p >= threshold)] for p in self.probs[:, 1]]


@dataclass
class Shape:
    """Columns, and what they must be read as beside the model's own classes and scores."""

    columns: dict
    truth: str | None = None
    """The name of a column of true classes to add."""
    predicted: list | None = None
    scored: bool = True
    nested: bool = False
    may_ask: bool = False
    """Whether a refusal with a working cure is right too."""

    def write(self, folder, model, features=True):
        columns = {"id": model.ids, **(model.features if features else {}), **self.columns}
        frame = pd.DataFrame(columns | ({self.truth: model.truth} if self.truth else {}))
        path = folder / ("pool.jsonl" if self.nested else "pool.csv")
        if self.nested:
            path.write_text("".join(json.dumps(row) + "\n" for row in frame.to_dict("records")))
        else:
            frame.to_csv(path, index=False)
        return path


def pairs(model, name, score, most=None):
    return [[{name: c, score: p} for c, p in row] for row in model.best(most)]


def parallel(model, names, scores, most=None):
    return [{names: [c for c, _ in row], scores: [p for _, p in row]} for row in model.best(most)]


def any_classes(m):
    """Shapes that hold for any number of classes, named or numbered."""
    top, own, two = m.predicted, m.confidence, min(len(m.classes), 2)
    lists = pd.DataFrame(parallel(m, "names", "scores", two))
    one = [{"label": c, "score": p} for ((c, p),) in m.best(1)]
    return {
        # A: the best few, the best one, or only the class
        "timm columns": Shape(m.ranks("index_{}", "prob_{}", two, 0)),
        "timm names": Shape(m.ranks("label_{}", "prob_{}", two, 0), "target"),
        "timm lists": Shape(
            {"label": list(map(np.array, lists.names)), "prob": list(map(np.array, lists.scores))}
        ),
        "timm top 1": Shape({"index": top, "prob": own}, may_ask=True),
        "top-k columns": Shape(m.ranks("top{}_label", "top{}_score", two), "label"),
        "top-k bare": Shape(m.ranks("top{}", "top{}_conf", two), "label"),
        "top-k predictions": Shape(m.ranks("pred_{}", "prob_{}", two), "label"),
        "top-k classes": Shape(m.ranks("class_{}", "confidence_{}", two)),
        "top-k lists": Shape({"top5": lists.names, "top5conf": lists.scores}, "label", nested=True),
        "topk": Shape({"indices": lists.names, "values": lists.scores}, "label", nested=True),
        "pipeline top-k": Shape({"output": pairs(m, "label", "score", two)}, "label", nested=True),
        "pipeline in a cell": Shape({"result": one}, "label"),
        "pipeline object": Shape({"prediction": one}, "label", nested=True),
        "pipeline columns": Shape({"label": top, "score": own}, may_ask=True),
        "pipeline and truth": Shape({"label": top, "score": own}, "true_label"),
        "confidence": Shape({"predicted": top, "confidence": own}, "label"),
        "probability": Shape({"prediction": top, "probability": own}, "actual"),
        "percent": Shape({"predicted_class": top, "confidence": (100 * own).round(3)}),
        "percent sign": Shape({"Prediction": top, "Confidence": [f"{100 * p:.3f}%" for p in own]}),
        "largest": Shape({"pred": top, "max_prob": own}, "y_true"),
        "prob_max": Shape({"y_pred": top, "prob_max": own}, "y_true"),
        "pycaret 2": Shape({"Label": top, "Score": own}, "target"),
        "named after its subject": Shape({"intent": top, "intent_score": own}, may_ask=True),
        "unnamed prediction": Shape({"language": top, "confidence": own}, may_ask=True),
        "unnamed with a score": Shape({"sentiment": top, "score": own}, may_ask=True),
        "unnamed score": Shape({"predicted": top, "sureness": own}, may_ask=True),
        "hard": Shape({"y_pred": top}, "y_true", scored=False, may_ask=True),
        # C: names around the classes
        "h2o": Shape({"predict": top, **m.spread("p{}")}, "label"),
        "pycaret raw": Shape({"prediction_label": top, **m.spread("prediction_score_{}")}, "target"),
        "pycaret raw and own": Shape(
            {"prediction_label": top, "prediction_score": own, **m.spread("prediction_score_{}")}
        ),
        "pycaret 2 raw": Shape({"Label": top, **m.spread("Score_{}")}),
        "tidymodels": Shape(m.spread(".pred_{}"), "truth"),
        "mlr3": Shape({"response": top, **m.spread("prob.{}")}, "truth"),
        "caret": Shape({"pred": top, **m.spread("{}")}, "obs"),
        "knime": Shape({**m.spread("P (kind of={})"), "Prediction (kind of)": top}, "kind of"),
        "rapidminer": Shape({**m.spread("confidence({})"), "prediction(animal)": top}, "animal"),
        "azure": Shape({**m.spread('Scored Probabilities for Class "{}"'), "Scored Labels": top}, "label"),
        "catboost": Shape(m.spread("Probability:Class={}"), "Label"),
        "datarobot": Shape({**m.spread("sold_{}_PREDICTION"), "sold_PREDICTION": top}, "sold"),
        "ludwig": Shape({"pet_predictions": top, "pet_probability": own, **m.spread("pet_probabilities_{}")}),
        "snowflake": Shape({**m.spread("PREDICT_PROBA_{}"), "OUTPUT_LABEL": top}, "LABEL"),
        "suffix": Shape(m.spread("{}_prob"), "label"),
        "suffix score": Shape(m.spread("{} score")),
        "own class called label": Shape({"label": top, **m.spread("p_{}")}, "ground_truth", may_ask=True),
        "beside the largest": Shape({**m.spread("prob_{}"), "prob_max": own}, "label"),
        # D: scores among other numbers
        "bare": Shape(
            {**m.spread("{}"), "entropy": -(m.probs * np.log(m.probs + 1e-9)).sum(axis=1)}, "label"
        ),
        "bare percent": Shape(m.spread("{}", (100 * m.probs).round(3)), "label"),
        "bare logits": Shape({"pred": top, **m.spread("{}", m.logits)}, may_ask=True),
        "suffixed logits": Shape(m.spread("{}_logit", m.logits), "label"),
        "raw scores": Shape({"predicted": top, **m.spread("score_{}", m.logits)}),
        # F: lists and objects
        "bigquery": Shape(
            {"predicted_pet": top, "predicted_pet_probs": pairs(m, "label", "prob")}, "pet", nested=True
        ),
        "comprehend": Shape({"Classes": pairs(m, "Name", "Score")}, nested=True),
        "custom vision": Shape({"predictions": pairs(m, "tagName", "probability")}, nested=True),
        "clarifai": Shape({"concepts": pairs(m, "name", "value")}, nested=True),
        "gradio": Shape(
            {"label": top, "confidences": pairs(m, "label", "confidence")},
            "target",
            nested=True,
            may_ask=True,
        ),
        "roboflow": Shape(
            {"top": top, "confidence": own, "predictions": pairs(m, "class", "confidence")}, nested=True
        ),
        "vertex": Shape({"prediction": parallel(m, "displayNames", "confidences")}, "label", nested=True),
        "vertex table": Shape(
            {"prediction": [{"classes": list(map(str, m.classes)), "scores": p} for p in m.probs.tolist()]},
            nested=True,
        ),
        "spacy": Shape({"cats": [dict(row) for row in m.best()]}, "label", nested=True),
        "tuples": Shape({"predictions": [[(str(c), p) for c, p in row] for row in m.best()]}),
        "fiftyone": Shape(
            {
                "predictions": [
                    {"label": c, "confidence": p, "logits": z}
                    for c, p, z in zip(top, own, m.logits.tolist(), strict=True)
                ],
                "ground_truth": [{"label": c, "confidence": None} for c in m.truth],
            },
            nested=True,
        ),
        "spark": Shape(
            {
                "rawPrediction": [{"type": 1, "values": z} for z in m.logits.tolist()],
                "probability": [
                    {"type": 1, "size": None, "indices": None, "values": p} for p in m.probs.tolist()
                ],
                "prediction": m.probs.argmax(axis=1).astype(float),
                "predictedLabel": top,
            },
            nested=True,
        ),
        "sagemaker": Shape({"predicted_label": top, "score": m.probs.tolist()}, "label", nested=True),
    }


def two_classes(m):
    """Shapes of a binary model's one score (E), and of a tuned threshold (A)."""
    score, top, tuned = m.probs[:, 1], m.predicted, m.tuned()
    margin = m.logits[:, 1] - m.logits[:, 0]
    return {
        "azure": Shape({"Scored Labels": top, "Scored Probabilities": score}, "label"),
        "score": Shape({"score": score}, "label", may_ask=True),
        "y_score": Shape({"y_score": score}, "y_true", may_ask=True),
        "y_pred": Shape({"y_pred": score}, "y_true", may_ask=True),
        "proba": Shape({"y_pred": top, "y_proba": score}, "y_true"),
        "compound": Shape({"churn_probability": score, "credit_score": 600 + 100 * score, "prediction": top}),
        "the other class's": Shape({"predicted": top, "score": 1 - score}, "label"),
        "called confidence": Shape({"predicted": top, "confidence": score}, "label", may_ask=True),
        "with both": Shape({"predicted": top, "score": score, "confidence": m.confidence}, "label"),
        "percent": Shape({"prediction": top, "probability": (100 * score).round(3)}),
        "unnamed": Shape({"prediction": top, "xgb": score}, "label", may_ask=True),
        "ml.net": Shape({"PredictedLabel": top, "Score": margin, "Probability": score}, "Label"),
        "margin": Shape({"pred": top, "decision_function": margin}, "label"),
        "named for its class": Shape({f"p_{m.classes[1]}": score, "pred": top}, "label"),
        "tuned": Shape({"prediction": tuned, "score": score, "threshold": 0.3}, "label", tuned),
        "tuned high": Shape({"prediction": m.tuned(0.7), "probability": score}, "label", m.tuned(0.7)),
        "tuned pair": Shape({"predict": tuned, **m.spread("p{}")}, "label", tuned),
        "tuned list": Shape({"prediction": tuned, "probs": m.probs.tolist()}, "label", tuned, nested=True),
        "tuned label": Shape({"label": tuned, **m.spread("prob_{}")}, "true_label", tuned, may_ask=True),
        "tuned pycaret": Shape(
            {"prediction_label": tuned, "prediction_score": np.where(score >= 0.3, score, 1 - score)},
            "target",
            tuned,
        ),
    }
