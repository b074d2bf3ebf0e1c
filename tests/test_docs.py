"""Every Python example in the manual runs, and prints what the manual says it prints."""

import code
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(
    r"(?P<skip><!-- not run:[^\n]*-->\n+)?```python\n(?P<code>.*?)```\n"
    r"(?:\s*```text\n(?P<output>.*?)```)?",
    re.DOTALL,
)
END_OF_BLOCK = "\x1e"


def examples(page):
    return [match for match in EXAMPLE.finditer(page.read_text()) if not match["skip"]]


def trimmed(text):
    return [line.rstrip() for line in text.strip().splitlines()]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples(page, tmp_path):
    blocks = examples(page)
    script = "".join(f"{block['code']}\nprint({END_OF_BLOCK!r})\n" for block in blocks)
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for block, printed in zip(blocks, done.stdout.split(END_OF_BLOCK)[:-1], strict=True):
        if block["output"] is not None:
            assert trimmed(printed) == trimmed(block["output"])


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_can_be_pasted_at_the_prompt(page):
    """There, a blank line ends a statement, and only a blank line ends a compound one."""
    for block in examples(page):
        if "\nclass " in block["code"]:  # The formatter parts its methods by blank lines.
            continue
        typed = []
        for line in [*block["code"].splitlines(), ""]:
            typed.append(line)
            if code.compile_command("\n".join(typed)):
                typed.clear()
        assert not typed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{target}#{anchor}"


@pytest.mark.parametrize("script", ["generate_options.py", "generate_functions.py"])
def test_a_generated_page_is_current(script):
    subprocess.run([sys.executable, ROOT / "docs" / script, "--check"], check=True)
