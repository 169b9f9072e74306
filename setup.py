"""Builds the package. The metadata is in pyproject.toml; this adds what it cannot express."""

from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

# NLP projects have an eval.py or a data_prep/ of their own, so ours install inside gapcoref. The links of
# these names in gapcoref/ show the same layout to mypy, import-linter and an uninstalled checkout.
NESTED = ("eval", "data_prep")


class BuildWithExperiments(build_py):
    """Carries the repository's single experiments.conf inside the wheel."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            self.copy_file("experiments.conf", str(Path(self.build_lib, "gapcoref", "experiments.conf")))


found = find_packages(include=[f"{name}*" for name in ("gapcoref", "gap_head", "e2e_coref", *NESTED)])
setup(
    packages=sorted({f"gapcoref.{name}" if name.startswith(NESTED) else name for name in found}),
    package_dir={f"gapcoref.{name}": name for name in NESTED},
    cmdclass={"build_py": BuildWithExperiments},
)
