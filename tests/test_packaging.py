"""What a wheel must hold. `tests/installed` tries one out."""

import tomllib
from fnmatch import fnmatch

from tests.package import ROOT, arrange


def test_every_source_file_goes_into_the_wheel(tmp_path):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    for path in arrange(tmp_path).rglob("*.*"):
        package = ".".join(path.parent.relative_to(tmp_path).parts)
        assert path.with_name("__init__.py").exists(), path
        patterns = ["*.py", *listed["package-data"].get(package, [])]
        assert any(fnmatch(path.name, pattern) for pattern in patterns), path
