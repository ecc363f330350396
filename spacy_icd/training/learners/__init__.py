"""How each component learns: by teaching, and in a round."""

from collections.abc import Callable

from spacy.language import Language

from ...components.names import CLASSIFIER, NOVELTY, RECOMMENDER
from ...pipelines import our_components
from .bags import BagLearner
from .base import Learner
from .classifier import ClassifierLearner
from .recommender import RecommenderLearner

_BY_FACTORY: dict[str, Callable[..., Learner]] = {
    RECOMMENDER: RecommenderLearner,
    CLASSIFIER: ClassifierLearner,
    NOVELTY: BagLearner,
}


def learners_of(nlp: Language) -> list[Learner]:
    return [_BY_FACTORY[factory](nlp, pipe) for factory, pipe in our_components(nlp).items()]
