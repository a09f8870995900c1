import re
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.recordings import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_lock_pins_all_that_a_node_installs():
    """pip takes the lock as constraints, and would pass over a dependency that it lacks."""
    pins = re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "requirements.lock").read_text())
    extras = PROJECT["optional-dependencies"]
    (everything,) = map(Requirement, extras["all"])
    wanted = PROJECT["dependencies"] + [each for name in everything.extras for each in extras[name]]
    for requirement in map(Requirement, wanted):
        versions = [pin for name, pin in pins if name == canonicalize_name(requirement.name)]
        assert versions and all(pin in requirement.specifier for pin in versions), requirement


def test_the_changelog_begins_with_this_version():
    versions = re.findall(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text())
    assert versions[0] == PROJECT["version"]
