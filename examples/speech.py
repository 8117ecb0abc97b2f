"""Find the spoken digits that Whisper gets wrong, and estimate its word error rate from a third of them.

python examples/speech.py free-spoken-digit-dataset/recordings

The clips are from https://github.com/Jakobovski/free-spoken-digit-dataset, and named DIGIT_SPEAKER_TAKE.wav.
"""

import sys
from pathlib import Path

import pandas as pd
from transformers import AutoModelForSpeechSeq2Seq

import faultsift as fs

clips = sorted(Path(sys.argv[1]).glob("*_?.wav"))  # the first ten takes
table = pd.DataFrame([(str(clip), *clip.stem.split("_")[:2]) for clip in clips])
table.columns = ["path", "label", "speaker"]

model = AutoModelForSpeechSeq2Seq.from_pretrained("openai/whisper-tiny")
model.generation_config.language = "en"  # one word is too little to tell the language by
pool = fs.capture(model, table, normalise="english", max_new_tokens=12)  # so that "Seven." is 7
print(fs.evaluate(pool, ["sift", "log-prob", "random"])["apfd_normalized"])

campaign = fs.Campaign(pool.without_labels())
campaign.record({id_: table["label"][int(id_)] for id_ in campaign.audit(len(pool) // 3, metric="wer")})
print("From a third:", campaign.estimate("wer").text())
print("From all:", fs.Campaign(pool).estimate("wer").text())
