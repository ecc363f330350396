"""Rebuild the lexicons in spacy_icd/triggers/definitions.

    pip install -e ".[lexicon]"
    git clone https://github.com/globalwordnet/english-wordnet
    git -C english-wordnet checkout d94538ad0df3d7a4c77837bde6af69d7a6592c32
    python -m weights.lexicon english-wordnet/src/yaml

It takes about five minutes on one core. No event corpus is read.
"""

import argparse
from pathlib import Path

from spacy_icd.triggers import definitions

from . import chinese, english
from .wordnet import WordNet

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("wordnet", type=Path, help="Open English WordNet's folder of YAML files")
    en = english.build(WordNet.read(parser.parse_args().wordnet))
    for lang, lexicon in {"en": en, "zh": chinese.build(en)}.items():
        Path(definitions.__file__).with_name(f"{lang}.safetensors.gz").write_bytes(
            lexicon.to_bytes()
        )
