"""What an English dictionary (LemmInflect's) says of single words."""

from functools import lru_cache

from lemminflect import getAllInflections, getAllLemmas, getInflection


@lru_cache(maxsize=8192)
def parts_of_speech(word: str) -> frozenset[str]:
    """Among NOUN, VERB, ADJ, ADV and AUX. Empty for a name, a function word or a word of another language."""
    return frozenset(getAllLemmas(word.lower()))


def is_verb(word: str) -> bool:
    return "VERB" in parts_of_speech(word)


def is_past_tense(word: str) -> bool:
    word = word.lower()
    lemmas = getAllLemmas(word, "VERB").get("VERB", ())
    return word.endswith("ed") or any(word in getInflection(lemma, "VBD") for lemma in lemmas)


@lru_cache(maxsize=8192)
def inflections(word: str) -> frozenset[str]:
    """All the forms of the nouns and verbs that it may be."""
    lemmas = [(lemma, part) for part in ("NOUN", "VERB") for lemma in getAllLemmas(word.lower(), part).get(part, ())]
    return frozenset(form for lemma in lemmas for forms in getAllInflections(*lemma).values() for form in forms)


def singular_and_plural(word: str) -> set[str]:
    """A word that is no known noun has only itself."""
    lemmas = getAllLemmas(word, "NOUN").get("NOUN", ())
    forms = {form for lemma in lemmas for found in getAllInflections(lemma, "NOUN").values() for form in found}
    return {word, *forms}


def base_form(verb: str) -> str:
    """A word that is no known verb stays as it is, here and in `past_form`."""
    return str(next(iter(getAllLemmas(verb.lower(), "VERB").get("VERB", ())), verb))


def past_form(verb: str) -> str:
    is_base = verb in getAllLemmas(verb, "VERB").get("VERB", ())
    return str(next(iter(getInflection(verb, "VBD", inflect_oov=False)), verb)) if is_base else verb
