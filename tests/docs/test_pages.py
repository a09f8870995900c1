"""Holds what the manual says to the real commands, settings and files, without running it."""

import ast
import json
import re
import subprocess
from typing import get_args

import msgspec
import pytest
import typer

from streamer.cli import app
from streamer.settings import Settings, load_settings
from tests.docs.pages import PAGES, examples, prose, quaver_calls
from tests.recordings import ROOT

QUAVER = typer.main.get_command(app)
EXAMPLES = [example for page in PAGES for example in examples(page)]
LANGUAGES = {"sh", "python", "toml", "json", "text", "csv", "yaml", "ini", "nginx", "mermaid"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def options_of(command):
    return {name for option in command.params for name in option.opts + option.secondary_opts}


def check_call(words):
    command = QUAVER
    while words and hasattr(command, "commands") and re.fullmatch("[a-z][a-z-]*", words[0]):
        assert words[0] in command.commands, f"there is no command {words[0]}"
        command, words = command.commands[words[0]], words[1:]
    named = {word.partition("=")[0] for word in words if word.startswith("--")}
    assert named <= options_of(command) | {"--help"}, f"{command.name} lacks one of {named}"


def every_command(group=QUAVER, prefix="quaver"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from every_command(command, f"{prefix} {name}")
        elif not command.hidden:
            yield f"{prefix} {name}", command


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.place)
def test_an_example_is_well_formed(example, tmp_path):
    assert example.language in LANGUAGES
    assert re.fullmatch(r"|background|save as \S+|parse only, .+", example.how)
    if example.language == "sh":
        subprocess.run(["bash", "-n", "-c", example.code], check=True)
        for words in quaver_calls(example.code):
            check_call(words)
    elif example.language == "python":
        ast.parse(example.code)
    elif example.language == "json":
        json.loads(example.code)
    elif example.language == "toml":
        (tmp_path / "quaver.toml").write_text(example.code)
        load_settings(tmp_path / "quaver.toml", data_dir=tmp_path)


@each_page
def test_commands_in_the_text_exist(page):
    for words in re.findall(r"`quaver ([^`]+)`", prose(page)):
        check_call(re.sub(r"[\[\]]", "", words).split())


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target))
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_files_that_the_architecture_names_exist():
    text = prose(ROOT / "docs/architecture.md")
    paths = re.findall(r"`((?:dsp|models|streamer|tests|docs)/[^`]*)`", text)
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def keys_of(table):
    for field in msgspec.structs.fields(table):
        yield field.name
        for kind in (field.type, *get_args(field.type)):
            for inner in (kind, *get_args(kind)):
                if isinstance(inner, type) and issubclass(inner, msgspec.Struct):
                    yield from keys_of(inner)


def test_the_reference_has_every_setting():
    pages = [(ROOT / "docs" / name).read_text() for name in ("settings.md", "dashboard.md")]
    listed = set(re.findall(r"`\[*(\w+)\]*`", "".join(pages)))
    assert {"sources", "sound_lost_s", "after_s"} <= set(keys_of(Settings)) <= listed


def test_the_reference_has_every_command_and_option():
    reference = (ROOT / "docs/commands.md").read_text()
    listed = set(re.findall(r"--[a-z-]+", reference))
    for name, command in every_command():
        assert name in reference
        assert {name for name in options_of(command) if name.startswith("--")} <= listed, name


def test_a_wrong_call_is_noticed():
    for script in ("quaver analyse a.wav", "cat a.wav | quaver pitch --whole a.wav > a.csv"):
        (words,) = quaver_calls(script)
        with pytest.raises(AssertionError):
            check_call(words)
