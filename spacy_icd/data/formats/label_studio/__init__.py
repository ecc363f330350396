"""Label Studio: its labelling configs, its results, and its files of tasks."""

from .labelling import Labelling
from .results import events_of, result_of, text_of
from .tasks import read, recognises, write

__all__ = ["Labelling", "events_of", "read", "recognises", "result_of", "text_of", "write"]
