"""Build a pipeline's wheel, without the training text and local paths that its folder holds."""

import shutil
from collections.abc import MutableMapping
from contextlib import redirect_stdout
from importlib.metadata import version as installed_version
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
from build import BuildBackendException, ProjectBuilder
from packaging.version import InvalidVersion, Version
from pyproject_hooks import quiet_subprocess_runner
from spacy.cli.package import package
from spacy.language import Language

from ..components.names import ENCODER, RECOMMENDER
from ..pipelines import COMPONENTS, load, our_components, save
from ..storage.atomic import replacing
from ..training.learners import learners_of


def build_wheel(pipeline: str, output: Path, name: str, version: str, with_memory: bool) -> Path:
    if not (name.isidentifier() and name.isascii()):
        raise ValueError(f"{name!r} can't name a package. Use letters, digits and underscores.")
    try:
        version = str(Version(version))
    except InvalidVersion:
        raise ValueError(f"{version!r} is no version. Write it like 1.0.0.") from None
    nlp = load(pipeline)
    _make_public(nlp, with_memory)
    requirements = {
        *nlp.meta.get("requirements", ()),
        f"spacy_icd>={installed_version('spacy_icd')}",
    }
    nlp.meta.update(name=name, version=version, requirements=sorted(requirements))
    # Other components may need their strings, and neither teaching nor rounds add any.
    is_ours = set(nlp.component_names) <= {ENCODER, *COMPONENTS}
    strings = spacy.blank(nlp.lang or "xx").vocab.strings if is_ours else None

    with TemporaryDirectory() as scratch:
        folder, sources = Path(scratch) / "pipeline", Path(scratch) / "sources"
        save(nlp, folder, strings)
        sources.mkdir()
        with redirect_stdout(StringIO()):
            package(folder, sources, create_sdist=False)
        return _build(next(sources.iterdir()), output)


def build_plugin_wheel(source: Path, output: Path) -> Path | None:
    """None if `source` is not the plugin's checkout."""
    if not (source / "spacy_icd").is_dir() or not (source / "setup.cfg").is_file():
        return None
    # In a copy, so that nothing is left in the checkout, and nothing stale from it gets in.
    with TemporaryDirectory() as scratch:
        shutil.copytree(source / "spacy_icd", Path(scratch) / "spacy_icd")
        for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(source / name, scratch)
        return _build(Path(scratch), output)


def _build(source: Path, output: Path) -> Path:
    with TemporaryDirectory() as scratch:
        try:
            builder = ProjectBuilder(source, runner=quiet_subprocess_runner)
            wheel = Path(builder.build("wheel", scratch))
        except BuildBackendException as error:
            raise OSError(
                f"can't build the wheel: {getattr(error.exception, 'output', error)}"
            ) from error
        with replacing(output / wheel.name) as draft:
            shutil.move(wheel, draft)
    return output / wheel.name


def _make_public(nlp: Language, with_memory: bool) -> None:
    recommender = our_components(nlp).get(RECOMMENDER)
    # Whoever keeps the recommender from storing vectors wants none in the wheel.
    keep_vectors = not recommender or recommender.settings.exemplars_in_rounds
    for learner in learners_of(nlp):
        learner.trim(keep_vectors)
        if not with_memory:
            learner.component.memory = []
    config = nlp.config
    config["paths"] = dict.fromkeys(config["paths"])
    config["initialize"] |= {"after_init": None, "tokenizer": {}}
    for section in (config, *map(nlp.get_pipe_config, nlp.component_names)):
        _strip_folders(section)


def _strip_folders(section: MutableMapping[str, Any]) -> None:
    def stripped(value: Any) -> Any:
        if isinstance(value, MutableMapping):
            _strip_folders(value)
        elif isinstance(value, list):
            return list(map(stripped, value))
        elif isinstance(value, str) and value and _is_local(Path(value)):
            return Path(value).name
        return value

    section.update({key: stripped(value) for key, value in section.items()})


def _is_local(path: Path) -> bool:
    """A model's name on a hub has two parts at most."""
    return path.is_absolute() or len(path.parts) > 2 or path.exists()
