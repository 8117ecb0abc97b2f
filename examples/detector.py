"""Find the pictures in which a detector of bright squares fails, and estimate its recall from few labels.

python examples/detector.py
"""

import numpy as np
from PIL import Image
from scipy import ndimage

import faultsift as fs

rng = np.random.default_rng(0)


def scene():
    """A picture with up to four squares, which may be dim or touch, and their true boxes."""
    pixels, boxes = rng.integers(50, size=(96, 96), dtype=np.uint8), []
    for left, top in rng.integers(80, size=(rng.integers(5), 2)):
        pixels[top : top + 12, left : left + 12] = rng.integers(110, 256)
        boxes.append([left, top, left + 12, top + 12])
    return Image.fromarray(pixels), {"boxes": boxes, "labels": ["square"] * len(boxes)}


def detect(pictures):
    """Each bright blob is a box, and its brightness is its score."""
    for picture in pictures:
        grey = np.asarray(picture.convert("L")) / 255
        blobs = ndimage.find_objects(ndimage.label(grey > 0.2)[0])
        yield {
            "boxes": [[x.start, y.start, x.stop, y.stop] for y, x in blobs],
            "labels": ["square"] * len(blobs),
            "scores": [grey[blob].max() for blob in blobs],
        }


pictures, truths = zip(*(scene() for _ in range(600)), strict=True)
pool = fs.capture(detect, pictures, labels=truths, task="detection", classes=["square"])
print(fs.evaluate(pool, ["sift", "product", "random"], repeats=1)[["apfd_normalized", "faults_at_10%"]])

campaign = fs.Campaign(pool.without_labels())
campaign.record({id_: truths[int(id_)] for id_ in campaign.audit(150, metric="recall")})
print("Recall from 150 pictures:", campaign.estimate("recall").text())
print("Recall from all:", fs.Campaign(pool).estimate("recall").text())
