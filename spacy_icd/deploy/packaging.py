"""Build a pipeline's wheel, without the examples and local paths that its folder holds."""

import shutil
from collections.abc import MutableMapping
from contextlib import redirect_stdout
from copy import copy
from importlib.metadata import version as installed_version
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from build import BuildBackendException, ProjectBuilder
from packaging.version import InvalidVersion, Version
from pyproject_hooks import quiet_subprocess_runner
from spacy.cli.package import package
from spacy.language import Language

from ..components.base import components_of
from ..components.examples import Examples, ExamplesPipe, pipes_of
from ..components.names import ENCODER, OURS
from ..components.reader import Reader
from ..data.records import Record
from ..data.store import Store
from ..data.versions import Source, interpret
from ..pipelines import find_pipe, load
from ..storage.atomic import replacing
from ..storage.outputs import check, guarded
from ..text.vocabulary import needed_strings, with_strings

_UNCOMPRESSED = {"--build-option": "--compression=stored"}


def build_wheel(
    pipeline: str,
    output: Path,
    name: str,
    version: str,
    with_examples: bool = False,
    with_memory: bool = False,
    overwrite: bool = False,
) -> Path:
    """`with_memory` includes only the sentences that a round would replay."""
    if not (name.isidentifier() and name.isascii()):
        raise ValueError(f"{name!r} can't name a package. Use letters, digits and underscores.")
    try:
        version = str(Version(version))
    except InvalidVersion:
        raise ValueError(f"{version!r} is no version. Write it like 1.0.0.") from None
    nlp = load(pipeline)
    if not overwrite:
        check(output / f"{nlp.lang}_{name.lower()}-{version}-py3-none-any.whl", "package")
    _strip_paths(nlp)
    requirements = {
        *nlp.meta.get("requirements", ()),
        f"spacy_icd>={installed_version('spacy_icd')}",
    }
    nlp.meta.update(name=name, version=version, requirements=sorted(requirements))
    # Other components may need their strings, and neither teaching nor rounds add any.
    is_ours = {nlp.get_pipe_meta(pipe).factory for pipe in nlp.component_names} <= set(OURS)
    clean = with_strings(nlp, needed_strings(nlp)) if is_ours else nlp

    with TemporaryDirectory() as scratch:
        folder, sources = Path(scratch) / "pipeline", Path(scratch) / "sources"
        savers = pipes_of(nlp, ExamplesPipe)
        clean.to_disk(folder, exclude=list(savers))
        for saver_name, saver in savers.items() if with_examples or with_memory else ():
            saver.ship(folder / saver_name, _shipped_examples(nlp, with_examples))
        sources.mkdir()
        with redirect_stdout(StringIO()):
            package(folder, sources, create_sdist=False)
        return _build(next(sources.iterdir()), output, overwrite)


def build_plugin_wheel(source: Path, output: Path, overwrite: bool = False) -> Path | None:
    """None if `source` is not the plugin's checkout."""
    if not (source / "spacy_icd").is_dir() or not (source / "setup.cfg").is_file():
        return None
    # In a copy, so that nothing is left in the checkout, and nothing stale from it gets in.
    with TemporaryDirectory() as scratch:
        for name in ("spacy_icd", "configs", "assets/sample"):
            shutil.copytree(source / name, Path(scratch) / name)
        for name in (
            "setup.py",
            "setup.cfg",
            "pyproject.toml",
            "project.yml",
            "README.md",
            "LICENSE",
        ):
            shutil.copy(source / name, scratch)
        return _build(Path(scratch), output, overwrite)


def _build(source: Path, output: Path, overwrite: bool) -> Path:
    with TemporaryDirectory() as scratch:
        try:
            builder = ProjectBuilder(source, runner=quiet_subprocess_runner)
            wheel = Path(builder.build("wheel", scratch, _UNCOMPRESSED))
        except BuildBackendException as error:
            raise OSError(
                f"can't build the wheel: {getattr(error.exception, 'output', error)}"
            ) from error
        with (
            guarded(target := output / wheel.name, "package", overwrite),
            replacing(target) as draft,
        ):
            _compress(wheel, draft)
    return target


def _compress(wheel: Path, target: Path) -> None:
    """At zlib's default level, which setuptools takes, weights are 8 times slower for 6% less."""
    with ZipFile(wheel) as stored, ZipFile(target, "w") as compressed:
        for entry in stored.infolist():
            with stored.open(entry) as content:
                entry = copy(entry)
                entry.compress_type, entry.compress_level = ZIP_DEFLATED, 1
                with compressed.open(entry, "w") as file:
                    shutil.copyfileobj(content, file)


def _shipped_examples(nlp: Language, is_whole: bool) -> Examples:
    reader = Reader(nlp, find_pipe(nlp, ENCODER))
    if is_whole:
        return reader.examples
    store, chosen = reader.examples.store, list[Record]()
    for component in components_of(nlp):
        chosen = component.choose_replay(store, chosen, reader) or chosen
    memory = Examples()
    excerpts = interpret(chosen, (), lambda text: False, Source.TEACHING, 0)
    memory.store = Store(definitions=store.definitions, excerpts=tuple(excerpts))
    return memory


def _strip_paths(nlp: Language) -> None:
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

    # Descriptions are the user's prose, whatever slashes they have.
    section.update({key: stripped(own) for key, own in section.items() if key != "descriptions"})


def _is_local(path: Path) -> bool:
    """A model's name on a hub has two parts at most."""
    return path.is_absolute() or len(path.parts) > 2 or path.exists()
