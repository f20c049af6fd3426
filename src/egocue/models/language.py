"""Notices text that is not English, the one language that the note reader knows."""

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
    return str(language) if clear and language != "en" else None
