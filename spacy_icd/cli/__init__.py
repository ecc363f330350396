"""The `spacy icd` commands.

spaCy imports this for each of its own commands, so ours import their work only when they run.
"""

from spacy.cli import app as spacy_app
from typer import Typer

from . import data, learn, predict, project, review, serve, use

project.note_typed_version()
app = Typer(
    name="icd",
    cls=project.Unquoting,
    help="Find events, and learn new types of them.",
    no_args_is_help=True,
)
app.command()(data.init)
app.command()(data.convert)
app.command()(learn.teach)
_WITH_OVERRIDES = {"allow_extra_args": True, "ignore_unknown_options": True}
app.command(context_settings=_WITH_OVERRIDES)(learn.rounds)
app.command(context_settings=_WITH_OVERRIDES)(learn.classifier)
app.command()(use.discover)
app.command()(review.review)
app.command()(predict.predict)
app.command()(serve.serve)
app.command()(use.optimize)
app.command()(use.evaluate)
app.command()(use.package)
spacy_app.add_typer(app)
