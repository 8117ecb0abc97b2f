"""Made-up pictures with true boxes, and a detector that errs in every way."""

import json
from pathlib import Path

import numpy as np

CATEGORIES = [{"id": 3, "name": "car"}, {"id": 7, "name": "traffic light"}, {"id": 9, "name": "bus"}]


def streets(count=60, seed=0):
    """COCO's data set and results. Small objects are often missed, and some pictures are empty."""
    rng, images, annotations, results = np.random.default_rng(seed), [], [], []
    for image in rng.permutation(count).tolist():
        images.append(
            {"id": image, "file_name": f"s{image}.png", "width": 400, "height": 300, "town": image % 2}
        )
        for _ in range(rng.integers(5)):
            box = np.r_[rng.uniform(20, 180, 2), rng.uniform(20, 90, 2)].round(1)
            known = {"image_id": image, "category_id": int(rng.choice([3, 3, 7]))}
            true = {"bbox": box.tolist(), "area": box[2] * box[3], "iscrowd": int(rng.random() < 0.15)}
            annotations.append(known | true | {"id": len(annotations) + 1})
            for _ in range(rng.choice(3, p=[0.3, 0.6, 0.1] if box[2] < 35 else [0.02, 0.9, 0.08])):
                said = {
                    "bbox": (box + rng.normal(0, 3, 4)).round(1).tolist(),
                    "score": round(rng.beta(5, 1), 1),
                }
                results.append(known | said | ({"category_id": 9} if rng.random() < 0.03 else {}))
    return {"info": {}, "images": images, "annotations": annotations, "categories": CATEGORIES}, results


def write_streets(count=60, seed=0):
    truth, results = streets(count, seed)
    Path("instances.json").write_text(json.dumps(truth))
    Path("detections.json").write_text(json.dumps(results))
    return truth, results
