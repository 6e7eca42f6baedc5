"""Which builds would follow a link. Each tool's behaviour was tried with the real program."""

import pytest

from sessrec.record.files import builds
from tests.support.machine import write

HATCH = '[build-system]\nbuild-backend = "hatchling.build"\n'
SDIST = f"{HATCH}[tool.hatch.build.targets.sdist]\n"
NOTES, MEMORY = "docs/notes", ".claude/memory"


@pytest.mark.parametrize(
    ("file", "text", "reached"),
    [
        ("mkdocs.yml", "site_name: a\n# docs_dir: other", [NOTES]),
        ("mkdocs.yaml", "docs_dir: manual", []),
        ("mkdocs.yml", "docs_dir: !ENV [DOCS, docs]", [NOTES]),
        ("config/mkdocs.yml", "docs_dir: '../docs'", [NOTES]),
        ("zensical.toml", '[project]\nsite_name = "a"', [NOTES]),
        ("docs/conf.py", 'extensions = ["myst_parser"]', [NOTES]),
        ("docs/source/conf.py", 'extensions = ["myst_parser"]', []),
        ("conf.py", 'extensions = ["myst_parser"]', [NOTES, MEMORY]),
        ("conf.py", "DEBUG = True", []),
        ("docusaurus.config.ts", "export default {}", [NOTES]),
        ("website/docusaurus.config.js", "module.exports = {}", []),
        ("website/docusaurus.config.js", "presets: [{docs: {path: '../docs'}}]", [NOTES]),
        ("docs/.vitepress/config.mts", "", [NOTES]),
        ("package.json", '{"devDependencies": {"vitepress": "1"}}', [NOTES]),
        ("package.json", '{"devDependencies": {"@11ty/eleventy": "3"}}', [NOTES, MEMORY]),
        ("package.json", '{"files": ["docs"]}', []),
        (".eleventy.js", "", [NOTES, MEMORY]),
        ("eleventy.config.mjs", "", [NOTES, MEMORY]),
        ("astro.config.mjs", "", []),
        ("_config.yml", "title: a", [NOTES]),
        ("hugo.toml", 'contentDir = "docs"', []),
        ("Doxyfile", "RECURSIVE = YES", [NOTES]),
        ("pyproject.toml", HATCH, [NOTES, MEMORY]),
        ("pyproject.toml", f"{HATCH}[half-edited", [NOTES, MEMORY]),
        ("pyproject.toml", f'{SDIST}include = ["/pkg", "*.py"]', []),
        ("pyproject.toml", f'{SDIST}only-include = ["pkg", "docs"]', [NOTES]),
        ("pyproject.toml", '[tool.poetry]\nname = "a"', []),
        ("pyproject.toml", '[tool.poetry]\ninclude = [{path = "docs"}]', [NOTES]),
        ("pyproject.toml", '[tool.flit.sdist]\ninclude = ["docs/"]', [NOTES]),
        ("pyproject.toml", '[tool.scikit-build]\nsdist.include = ["docs/**"]', [NOTES]),
        ("MANIFEST.in", "include *.md\ngraft tests\nrecursive-include docs *.rst", []),
        ("MANIFEST.in", "graft docs", [NOTES]),
        ("MANIFEST.in", "recursive-include docs *", [NOTES]),
        ("MANIFEST.in", "global-include py.typed *.pyx", []),
        ("MANIFEST.in", "global-include *.md", [NOTES, MEMORY]),
    ],
)
def test_what_a_build_reaches(machine, file, text, reached):
    write(machine.home / file, text)
    places = (NOTES, MEMORY)
    found = [one for one in places if builds.following_links_at(machine.home, machine.home / one)]
    assert found == reached
