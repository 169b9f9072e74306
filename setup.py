"""Builds the package. The metadata is in pyproject.toml; this adds the one file it cannot express."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithExperiments(build_py):
    """Carries the repository's single experiments.conf inside the wheel."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            self.copy_file("experiments.conf", str(Path(self.build_lib, "gapcoref", "experiments.conf")))


setup(cmdclass={"build_py": BuildWithExperiments})
