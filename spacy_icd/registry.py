"""Everything that a config can name, with its defaults.

spaCy imports this module for every user who has the plugin installed, so each function imports
what it needs only when it is called.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from .components.names import ARGUMENTS, CLASSIFIER, ENCODER, EXAMPLES, NOVELTY, RECOMMENDER, STATUS


@Language.factory(
    ENCODER,
    default_config={
        "model": {"@architectures": "spacy_icd.Transformer.v1"},
        "layers": None,
        "trainable_layers": 0,
        "train_every_round": False,
        "rate_scale": 0.03,
        "cache_megabytes": 512,
        "precision": "float32",
    },
)
def make_encoder(
    nlp: Language,
    name: str,
    model: Any,
    layers: list[int] | None,
    trainable_layers: int,
    train_every_round: bool,
    rate_scale: float,
    cache_megabytes: int,
    precision: Literal["float32", "bfloat16"],
) -> Any:
    from .encoder.component import Encoder

    return Encoder(
        model,
        name,
        lang=nlp.lang or "xx",
        layers=layers,
        trainable_layers=trainable_layers,
        train_every_round=train_every_round,
        rate_scale=rate_scale,
        cache_megabytes=cache_megabytes,
        precision=precision,
    )


@Language.factory(EXAMPLES)
def make_examples(nlp: Language, name: str) -> Any:
    from .components.examples import ExamplesPipe

    return ExamplesPipe(nlp)


@Language.factory(
    RECOMMENDER,
    assigns=["doc.spans", "doc._.events", "doc._.suggestions"],
    default_config={
        "k": 3,
        "max_length": 5,
        "threshold": 0.5,
        "alpha": 0.2,
        "width": 128,
        "advice_weight": 0.15,
        "exemplars_in_rounds": True,
        "memory_size": 2,
        "adapt_from": 200,
        "adapter_memory": 100,
        "words": {"@misc": "spacy_icd.default_words.v1"},
        "loss": {"@misc": "spacy_icd.trigger_loss.v1"},
        "scorer": {"@scorers": "spacy_icd.trigger_scorer.v1"},
    },
    default_score_weights={
        "events_f": 0.5,
        "events_p": 0.0,
        "events_r": 0.0,
        "recall_at_k": 0.5,
        "suggestion_p": 0.0,
    },
)
def make_recommender(
    nlp: Language,
    name: str,
    k: int,
    max_length: int,
    threshold: float,
    alpha: float,
    width: int,
    advice_weight: float,
    exemplars_in_rounds: bool,
    memory_size: int,
    adapt_from: int,
    adapter_memory: int,
    words: Callable,
    loss: Any,
    scorer: Callable,
) -> Any:
    from .pipelines import find_pipe
    from .triggers.component import TriggerRecommender
    from .triggers.settings import Settings

    settings = Settings(
        k,
        max_length,
        threshold,
        alpha,
        width,
        advice_weight,
        exemplars_in_rounds,
        memory_size,
        adapt_from,
        adapter_memory,
    )
    encoder = find_pipe(nlp, ENCODER)
    return TriggerRecommender(nlp, encoder, name, settings, words=words, loss=loss, scorer=scorer)


@Language.factory(STATUS, requires=["doc.spans"], assigns=["doc.spans", "doc._.events"])
def make_status(nlp: Language, name: str) -> Any:
    from .pipelines import find_pipe
    from .status.component import EventStatus

    return EventStatus(nlp, find_pipe(nlp, ENCODER), name)


@Language.factory(ARGUMENTS, requires=["doc.spans"], assigns=["doc.spans", "doc._.events"])
def make_arguments(nlp: Language, name: str) -> Any:
    from .arguments.component import EventArguments
    from .pipelines import find_pipe

    return EventArguments(nlp, find_pipe(nlp, ENCODER), name)


@Language.factory(
    CLASSIFIER,
    assigns=["doc.cats", "doc.spans"],
    default_config={
        "prompt": "main",
        "descriptions": {},
        "layers": 0,
        "attention": "readers",
        "prompt_weight": 0.0,
        "reading_weight": 0.0,
        "learn_rate": 0.001,
        "layer_rate": 0.0001,
        "weight_decay": 0.0,
        "memory_size": 2,
        "scorer": {"@scorers": "spacy_icd.sentence_scorer.v1"},
    },
    default_score_weights={"types_f": 1.0, "types_p": 0.0, "types_r": 0.0},
)
def make_classifier(
    nlp: Language,
    name: str,
    prompt: str,
    descriptions: dict[str, str],
    layers: int,
    attention: Literal["readers", "sentence", "full"],
    prompt_weight: float,
    reading_weight: float,
    learn_rate: float,
    layer_rate: float,
    weight_decay: float,
    memory_size: int,
    scorer: Callable,
) -> Any:
    from .classifier.component import EventClassifier
    from .classifier.prompts import template_of
    from .classifier.settings import Settings
    from .classifier.towers import Attention
    from .pipelines import find_pipe

    settings = Settings(
        template_of(prompt, nlp.lang or "xx"),
        layers,
        Attention(attention),
        prompt_weight,
        reading_weight,
        learn_rate,
        layer_rate,
        weight_decay,
        memory_size,
        descriptions,
    )
    encoder = find_pipe(nlp, ENCODER)
    return EventClassifier(nlp, encoder, name, settings, scorer=scorer)


@Language.factory(
    NOVELTY,
    assigns=["doc.spans", "doc._.novelty", "span._.novelty"],
    default_config={"method": {"@misc": "spacy_icd.trigger_novelty.v1"}, "clustering": "linkage"},
)
def make_novelty_detector(
    nlp: Language,
    name: str,
    method: Any,
    clustering: Literal["linkage", "gmm", "kmeans", "dbscan", "hierarchical", "som"],
) -> Any:
    from .novelty.component import NoveltyDetector
    from .pipelines import find_pipe

    return NoveltyDetector(nlp, find_pipe(nlp, ENCODER), name, method=method, clustering=clustering)


@registry.misc("spacy_icd.trigger_novelty.v1")
def make_trigger_novelty() -> Any:
    from .novelty.scorers import TriggerScorer

    return TriggerScorer()


@registry.misc("spacy_icd.reconstruction_novelty.v1")
def make_reconstruction_novelty(
    hidden: int = 256,
    latent: int = 32,
    steps: int = 150,
    constraint_weight: float = 1.0,
    whiten: bool = True,
) -> Any:
    from .novelty.autoencoder import ReconstructionScorer

    return ReconstructionScorer(hidden, latent, steps, constraint_weight, whiten)


@registry.architectures("spacy_icd.Transformer.v1")
def build_transformer(name: str | None = None) -> Any:
    """A spacy-transformers model; with no name, the language's default."""
    from spacy_transformers import TransformerModel

    from .text.sentences import split_documents

    return TransformerModel(name or "", split_documents, {}, {})


@registry.tokenizers("spacy_icd.language_tokenizer.v1")
def make_language_tokenizer() -> Callable:
    """The language's own, for a config that serves any language. `spacy debug` needs one named."""

    def create(nlp: Language) -> Any:
        return registry.resolve({"it": nlp.default_config["nlp"]["tokenizer"]})["it"](nlp)

    return create


@registry.misc("spacy_icd.default_words.v1")
def make_default_words() -> Callable:
    from .text.words import default_words

    return default_words


@registry.misc("spacy_icd.token_words.v1")
def make_token_words() -> Callable:
    from .text.words import token_words

    return token_words


@registry.misc("spacy_icd.pkuseg_words.v1")
def make_pkuseg_words(pipeline: str = "zh_core_web_sm") -> Callable:
    from .text.words import PkusegWords

    return PkusegWords(pipeline)


@registry.misc("spacy_icd.trigger_loss.v1")
def make_trigger_loss(
    trigger_weight: float = 1.0,
    type_weight: float = 1.0,
    contrast_weight: float = 0.1,
    gamma: float = 2.0,
    beta: float = 0.2,
    contrast_temperature: float = 0.5,
    unchecked_weight: float = 0.2,
) -> Any:
    from .triggers.losses import TriggerLoss

    return TriggerLoss(
        trigger_weight,
        type_weight,
        contrast_weight,
        gamma,
        beta,
        contrast_temperature,
        unchecked_weight,
    )


@registry.scorers("spacy_icd.trigger_scorer.v1")
def make_trigger_scorer() -> Callable:
    from .evaluation.metrics import score_examples

    return score_examples


@registry.scorers("spacy_icd.sentence_scorer.v1")
def make_sentence_scorer() -> Callable:
    from .evaluation.sentence_metrics import score_examples

    return score_examples


@registry.readers("spacy_icd.Corpus.v1")
def make_corpus(path: str | list[str] | None) -> Callable[[Language], Iterable[Example]]:
    """One file or several, in any format that `spacy_icd.read` takes; null for none."""
    from .training.corpus import read_examples

    return partial(read_examples, [path] if isinstance(path, str) else path or [])


@registry.batchers("spacy_icd.batch_by_examples.v1")
def make_batcher(size: int = 8, min_batches: int = 8) -> Callable:
    """An epoch goes through a small round several times, to make `min_batches` batches."""
    from .training.corpus import batch_examples

    return partial(batch_examples, size=size, min_batches=min_batches)


@registry.loggers("spacy_icd.keep_best_recall.v1")
def make_keep_best_recall(logger: Callable, min_precision: float = 0.33) -> Callable:
    """Wraps a logger. The round ends with its best Recall@K on dev, at more than this precision."""
    from .training.checkpoints import keep_best_recall

    return partial(keep_best_recall, logger, min_precision)


@registry.callbacks("spacy_icd.chain.v1")
def make_chain(*callbacks: Callable) -> Callable:
    """Several callbacks for one hook, which takes only one."""

    def chain(nlp: Language, *details: Any) -> Language:
        for callback in callbacks:
            nlp = callback(nlp, *details) or nlp
        return nlp

    return chain


@registry.callbacks("spacy_icd.start_round.v1")
def make_start_round(cache: str | None = None) -> Callable:
    """For `[initialize] after_init`: adds the new types. `cache` is a file for frozen states."""
    from .training.round import start_round

    return partial(start_round, cache=cache)


@registry.callbacks("spacy_icd.distillation.v1")
def make_distillation(
    feature_weight: float = 0.1, prediction_weight: float = 1.0, temperature: float = 2.0
) -> Callable:
    """For `[initialize] after_init`: attaches the last round's model as the teacher."""
    from .components.rounds import Distillation
    from .training.round import distil

    return partial(
        distil, distillation=Distillation(feature_weight, prediction_weight, temperature)
    )


@registry.callbacks("spacy_icd.replay.v1")
def make_replay(batch_size: int = 8) -> Callable:
    """For `[training] before_update`: adds remembered sentences to each step."""
    from .training.round import replay

    return partial(replay, batch_size=batch_size)


@registry.callbacks("spacy_icd.finish_round.v1")
def make_finish_round(remember: list[str] | None = None) -> Callable:
    """For `[training] before_to_disk`: makes the pipeline whole, and fit to save.

    `remember` has the strategies by which the next round chooses the sentences to replay.
    """
    from .training.round import finish_round
    from .triggers.replay import strategies

    strategies(remember)
    return partial(finish_round, remember=remember or [])
