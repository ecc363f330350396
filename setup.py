"""Put the project's files in the wheel, for `spacy icd init`. The rest is in setup.cfg."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithProject(build_py):
    """Copies them, since Git on Windows checks a symlink out as a text file."""

    def run(self) -> None:
        super().run()
        project = Path(self.build_lib, "spacy_icd", "project")
        shutil.rmtree(project, ignore_errors=True)
        for folder in ("configs", "assets/sample"):
            shutil.copytree(folder, project / folder)
        shutil.copy("project.yml", project)


setup(cmdclass={"build_py": BuildWithProject})
