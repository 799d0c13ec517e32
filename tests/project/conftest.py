import shutil
import subprocess
import sys

import pytest
from support.places import ROOT, unavailable


@pytest.fixture(scope="session")
def plugin_site(tmp_path_factory):
    """A folder in which examples/plugin is installed."""
    if not shutil.which("uv"):
        unavailable("uv is not installed")
    folder = tmp_path_factory.mktemp("plugin")
    source, target = shutil.copytree(ROOT / "examples/plugin", folder / "source"), folder / "site"
    install = ["uv", "--quiet", "pip", "install", "--no-deps", "--python", sys.executable, "--target", target, source]
    subprocess.run(install, check=True)
    return target
