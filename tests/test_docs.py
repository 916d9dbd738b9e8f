"""The manual's `sh` and `python` examples run, page by page, in an empty folder; its links resolve."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.hardware import needs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@needs("icarus")
@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(p.read_text())], ids=lambda p: p.name)
def test_examples_run(page, tmp_path):
    examples = EXAMPLE.findall(page.read_text())
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    # A page's Python examples build on one another, and may use the files that its commands make.
    for language, runner in (("sh", ["bash", "-e", "-c"]), ("python", [sys.executable, "-c"])):
        script = "\n".join(text for kind, text in examples if kind == language)
        done = subprocess.run(
            [*runner, script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_guide_to_the_code_names_files_that_exist():
    names = set(re.findall(r"`([\w/.]+(?:\.py|/))`", (ROOT / "docs/development.md").read_text()))
    assert len(names) > 40
    sources = [path for path in ROOT.glob("[a-z]*/**/*") if "build" not in path.relative_to(ROOT).parts]
    paths = [f"/{path.relative_to(ROOT)}{'/' * path.is_dir()}" for path in (*sources, *ROOT.iterdir())]
    assert [name for name in names if not any(path.endswith(f"/{name}") for path in paths)] == []
