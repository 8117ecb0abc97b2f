"""What a user does in the slim install, for every task. It runs there, without pytest."""

import importlib.util
import time
from pathlib import Path

import faultsift as fs
from benchmarks.pools import MAKERS, made_up
from tests.web.serving import client

SIZE = 60


def error_of(work):
    try:
        work()
    except fs.FaultsiftError as error:
        return str(error)
    return None


def use(task):
    pool = made_up(task, SIZE, classes=3)
    fs.rank(pool)["id"].to_csv(f"{task}.order")
    fs.slices(pool)
    assert "plotly.js v" in fs.report(pool).read_text()

    Path(task).mkdir()
    app = client(Path(task), pool)
    (shown,) = app.post("/api/pools/main/next", json={"count": 1, "holder": "me"}).json()
    label = pool.task.show(pool.content.labels[pool.row_of[shown["id"]]])
    answers = [{"id": shown["id"], "version": shown["version"], "label": label}]
    app.post("/api/pools/main/answers", json={"holder": "me", "answers": answers}).raise_for_status()
    for address in ("/", "/static/plotly.min.js", "/api/pools/main/slices"):
        app.get(address).raise_for_status()
    return app


app = {task: use(task) for task in MAKERS}["transcript"]
Path("transcript", "0.wav").touch()
print(app.get("/api/pools/main/sounds/0").json()["error"])
app.get("/art").raise_for_status()
assert importlib.util.find_spec("torch") is None  # as other libraries ask
print(error_of(lambda: fs.capture))
print(error_of(lambda: fs.rank(made_up("classification", SIZE), "drt-p")))

app.post("/api/art/experiments", json={"algorithms": ["fscs"]}).raise_for_status()
while (experiment := app.get("/api/art/experiments").json()[0])["state"] in ("waiting", "running"):
    time.sleep(0.05)
print(experiment["error"])
