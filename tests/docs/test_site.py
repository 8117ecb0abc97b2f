"""The site builds with no broken link or anchor, can be searched, and asks no other host for anything."""

import json
import re
import subprocess
import sys

from tests.docs.runner import ROOT


def test_the_site(tmp_path):
    build = subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert build.returncode == 0, build.stderr

    index = json.loads((tmp_path / "search/search_index.json").read_text("utf-8"))
    texts = {entry["location"]: entry["text"] for entry in index["docs"]}
    assert "--keep-fixed" in texts["reference/commands/#faultsift-gate"]
    assert "random sample" in texts["reference/api/#faultsift.Campaign.audit"]

    for page in tmp_path.glob("**/*.html"):
        html = page.read_text("utf-8")
        assert not re.search(r'<(script|link|img)\b[^>]*="(https?:)?//|class="mermaid"', html), page
