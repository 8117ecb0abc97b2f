"""Stands in for your files and your labellers, in the tutorials. All that it writes is made up.

python practice.py payments    a fraud model's scores.csv
python practice.py replies     a help desk's replies.csv
python practice.py streets     a detector's detections.json, and the list of pictures, images.json
python practice.py label FILE  fills in a batch

Each of the first three also writes the right answers to truth.csv, which real work does not have.
"""

import csv
import json
import math
import random
import sys
from pathlib import Path

rng = random.Random(0)


def write(path, rows):
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def read(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def payments():
    """One payment in twenty is fraud, and the model overlooks much of it in the app."""
    rows, truths = [], []
    for number in range(4000):
        fraud, channel = rng.random() < 0.05, rng.choice(["web", "app"])
        evidence = rng.gauss((-2 if channel == "app" else 2) if fraud else -5, 1.5)
        score = round(1 / (1 + math.exp(-evidence)), 4)
        rows.append(
            {"id": f"p{number}", "channel": channel, "prob_ok": round(1 - score, 4), "prob_fraud": score}
        )
        truths.append({"id": f"p{number}", "label": "fraud" if fraud else "ok"})
    write("scores.csv", rows)
    write("truth.csv", truths)


def replies():
    """The assistant sometimes refuses, and sometimes promises a refund beside the right day."""
    rows, truths = [], []
    for number in range(1000):
        day = rng.choice(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"])
        reply, note = rng.choices(
            [
                (f"It will arrive on {day}.", ""),
                ("Sorry, I cannot help with that.", "refuses"),
                (f"It will arrive on {day}, and you get your money back.", "invented a refund"),
            ],
            weights=[80, 4, 16],
        )[0]
        prompt = f"When will order {number} arrive?"
        rows.append({"id": f"q{number}", "prompt": prompt, "reply": reply, "expected": day})
        truths.append({"id": f"q{number}", "label": "fail" if note else "pass", "note": note})
    write("replies.csv", rows)
    write("truth.csv", truths)


def judge(output, expected):
    """Stands in for a model that grades. It looks at the day, and at nothing else."""
    return expected in output, f"The order arrives on {expected}."


def streets():
    """The detector is less sure of the cars at night, and sees a few that are not there."""
    images, boxes, truths = [], [], []
    for number in range(1500):
        light = rng.choices(["day", "night"], weights=[4, 1])[0]
        images.append(
            {"id": number, "file_name": f"{number}.jpg", "width": 640, "height": 480, "light": light}
        )
        cars = [[100 * lane, rng.randrange(350), 80, 50] for lane in rng.sample(range(6), rng.randint(1, 3))]
        found = [(car, rng.betavariate(*((9, 2) if light == "day" else (5, 3)))) for car in cars]
        found += [([300, 430, 80, 50], rng.betavariate(2, 4))] * (rng.random() < 0.1)
        boxes += [{"image_id": number, "category_id": 1, "bbox": box, "score": score} for box, score in found]
        answer = "; ".join(f"car at {left},{top} size {width}x{height}" for left, top, width, height in cars)
        truths.append({"id": number, "label": answer})
    Path("images.json").write_text(json.dumps({"images": images, "categories": [{"id": 1, "name": "car"}]}))
    Path("detections.json").write_text(json.dumps(boxes))
    write("truth.csv", truths)


def label(path):
    truths = {row["id"]: row for row in read("truth.csv")}
    write(path, [row | truths[row["id"]] for row in read(path)])


if __name__ == "__main__":
    {"payments": payments, "replies": replies, "streets": streets, "label": label}[sys.argv[1]](*sys.argv[2:])
