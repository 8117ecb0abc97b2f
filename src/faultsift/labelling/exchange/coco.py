"""A campaign's boxes as a COCO file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from faultsift.core.files import write_json
from faultsift.outputs.table import Outputs


def is_coco(path: Path, pool: Outputs) -> bool:
    return path.suffix.lower() == ".json" and "boxes" in pool.task.holds


def export_coco(path: Path, pool: Outputs, answers: Mapping[str, str]) -> None:
    """The pictures that `answers` label, under the ids and category ids that they came with."""
    labels = pool.with_labels(answers).content.labels
    rows = np.flatnonzero(pool.task.labelled(labels)).tolist()
    numbers: dict[str, Any] = dict(pool.provenance.get("categories", {}))
    numbers = numbers or {name: int(name) for name in pool.classes if name.isdecimal()}
    for name in (*pool.classes, *(each[0] for row in rows for each in labels[row])):
        numbers.setdefault(name, 1 + max((n for n in numbers.values() if isinstance(n, int)), default=0))
    are_numbers = all(name.isdecimal() and name == str(int(name)) for name in pool.ids)
    images, annotations, sizes = [], list[dict[str, Any]](), np.asarray(pool.column("size"))
    for row in rows:
        image: dict[str, Any] = {"id": int(pool.ids[row]) if are_numbers else pool.ids[row]}
        if pool.input is not None and pool.input[row]:
            image["file_name"] = pool.input[row]
        if not np.isnan(sizes[row]).any():
            image["width"], image["height"] = map(int, sizes[row])
        images.append(image)
        for name, *place, crowd in labels[row]:
            known = {"id": len(annotations) + 1, "image_id": image["id"], "category_id": numbers[name]}
            annotations.append(known | {"bbox": place, "area": place[2] * place[3], "iscrowd": int(crowd)})
    categories = [{"id": number, "name": name} for name, number in numbers.items()]
    write_json(path, {"info": {}, "images": images, "annotations": annotations, "categories": categories})
