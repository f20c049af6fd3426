"""Notices text that is not English, the one language that the note reader knows."""

import logging
from collections.abc import Iterable

from egocue.models.dictionary import parts_of_speech
from egocue.models.thesaurus import content_words, thesaurus

log = logging.getLogger(__name__)

# Log-odds by which another language must beat English. Short English phrases often lose by less.
MARGIN = 15.0


def foreign_language(text: str) -> str | None:
    """The ISO 639 code of the text's language, if it is clearly not English."""
    import py3langid

    ranking = py3langid.rank(text[:400].lower())
    language, score = ranking[0]
    letters = [character for character in text if character.isalpha()]
    other_script = sum(character > "\u036f" for character in letters) > len(letters) / 2
    clear = other_script or (len(letters) >= 12 and score - dict(ranking)["en"] > MARGIN)
    return str(language) if clear and language != "en" and not _mostly_english(text[:400]) else None


def _mostly_english(text: str) -> bool:
    """A list of Italian foods is still English, and a name is in no language."""
    words = content_words(text)
    known = sum(bool(parts_of_speech(word) or thesaurus().mentions(word)) for word in words)
    names = sum(word.istitle() and not (parts_of_speech(word) or thesaurus().mentions(word)) for word in words)
    return known >= 0.6 * (len(words) - min(names, known))


def warn_if_foreign(texts: Iterable[tuple[str, str]]) -> None:
    """One warning for all the texts, each given with its place."""
    if foreign := [(place, language) for place, text in texts if (language := foreign_language(text))]:
        place, language = foreign[0]
        others = f", and nor do {len(foreign) - 1:,} more" if len(foreign) > 1 else ""
        log.warning(
            "%s: this does not look like English (language code %s)%s. Text in other languages is stored and can be "
            "searched by its words, but will not reliably give hints.",
            place,
            language,
            others,
        )
