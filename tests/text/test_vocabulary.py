import spacy

from spacy_icd.text.vocabulary import scratch_tokenizer


def test_the_scratch_tokenizer_follows_the_pipelines_and_keeps_words_out_of_it():
    nlp = spacy.blank("en")

    def words():
        return [token.text for token in scratch_tokenizer(nlp)("Quorvath layoffs, re-hired")]

    assert words() == words() == ["Quorvath", "layoffs", ",", "re", "-", "hired"]
    nlp.tokenizer.add_special_case("layoffs", [{"ORTH": "lay"}, {"ORTH": "offs"}])
    assert words()[1:3] == ["lay", "offs"]
    nlp.tokenizer.infix_finditer = None
    assert words()[-1] == "re-hired" and "Quorvath" not in nlp.vocab.strings
