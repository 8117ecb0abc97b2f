"""Which clips the server and the report give out."""

import io

import numpy as np
import soundfile

import faultsift as fs
from tests.web.serving import client
from tests.web.test_labelling import MAIN, hand_out, upload
from tests.web.test_uploads import zipped


def pool_of(paths, **columns):
    return fs.Outputs(task="transcript", input=paths, output=["The <b> cat sat."] * len(paths), **columns)


def test_only_the_served_pools_own_clips_are_served_and_only_their_sound(tmp_path):
    with soundfile.SoundFile(tmp_path / "call.flac", "w", 8000, 2) as file:
        file.comment = "private"
        file.write(np.full((4000, 2), [0.1, 0.3]))
    with soundfile.SoundFile(tmp_path / "endless.wav", "w", 1, 1) as file:
        file.write(np.zeros(20_000))  # hours, once it is resampled
    for name in ("fake.wav", "notes.txt"):
        (tmp_path / name).write_text("private")
    (tmp_path / "unnamed").write_bytes((tmp_path / "call.flac").read_bytes())
    paths = [str(tmp_path / "call.flac"), "gone.wav", "fake.wav", "notes.txt", "unnamed", "endless.wav"]
    paths += ["x" * 300 + ".wav", "\0.wav", None]
    with client(tmp_path, pool_of(paths)) as web:
        call, *others = (web.get(f"{MAIN}/sounds/{row}") for row in (*range(len(paths) + 1), -9))
        samples, rate = soundfile.read(io.BytesIO(call.content))
        assert len(samples) / rate == 0.5 and round(np.median(samples), 3) == 0.2
        assert call.headers["content-type"] == "audio/wav" and b"private" not in call.content
        assert {reply.status_code for reply in others} == {404}
        shown = {one["id"]: one for one in hand_out(web, count=20)}
        assert shown["0"]["sound"] == f"{MAIN}/sounds/0" and "No such clip" in shown["1"]["note"]

        members = {"pool.parquet": (tmp_path / "pool.parquet").read_bytes(), "gone.wav": call.content}
        for name, content, served in (
            ("pool.parquet", members["pool.parquet"], []),
            ("a.zip", zipped(members), [1]),
        ):
            sounds = f"/api/pools/{upload(web, content, name).json()['key']}/sounds"
            assert [row for row in range(len(paths)) if web.get(f"{sounds}/{row}").is_success] == served


def test_the_report_holds_the_clip_and_marks_only_the_words_that_count(tmp_path):
    soundfile.write(tmp_path / "call.wav", np.sin(np.arange(4000)), 8000)
    page = fs.report(
        pool_of([str(tmp_path / "call.wav"), "gone.wav"], labels=["the <b> hat sat"] * 2)
    ).read_text()
    assert 'src="data:audio/mpeg;base64,' in page and "1 clip could not be found" in page
    assert "word error rate is 25.00%, exactly" in page and "above 0%, with the normalisation" in page
    assert "The &lt;b&gt; <del>cat </del>sat." in page and "the &lt;b&gt; <ins>hat </ins>sat" in page


def test_clips_are_not_offered_in_a_grid(tmp_path):
    with client(tmp_path, fs.Outputs(probs=[[0.6, 0.4]], input=["bark.wav"])) as web:
        assert web.get("/pools/main/grid").status_code == 404
        assert web.get("/pools/main/suspects").status_code == 200
