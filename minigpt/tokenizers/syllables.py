"""Indonesian syllabification by rule. Indonesian is spelt much as it is spoken, so a few rules go a long way."""

import re

CONSONANT = "(?:ng|ny|kh|sy|[b-df-hj-np-tv-z])"  # four pairs of letters are one sound each
VOWEL = "[aeiouéèê]"
# ai, au and oi are one sound at the end of a word (pan.tai), and mostly two elsewhere (na.ik).
NUCLEUS = f"(?:(?:ai|au|oi)(?![a-zéèê])|{VOWEL})"
# A consonant before a vowel opens the next syllable (pu.lu.han). Otherwise one closes this syllable (ban.ding),
# or all that are left do, at the end of a word (teks). The atomic group keeps "ng" whole: pa.sa.ngan.
CODA = f"(?:[b-df-hj-np-tv-z]+(?![a-zéèê])|(?:ks|ns|rs)(?=[pkf]{VOWEL})|(?>{CONSONANT})(?!{VOWEL}))?"
SYLLABLE = f"(?i:[b-df-hj-np-tv-z]*+{NUCLEUS}{CODA}|[b-df-hj-np-tv-z]+)"


def syllables(word: str) -> list[str]:
    """Split a word as it is spoken: "puluhan" gives pu, lu, han. Anything but a letter stands alone."""
    return re.findall(f"{SYLLABLE}|(?s:.)", word)


def dotted(text: str) -> str:
    """The text with a dot between the syllables of each word."""
    return re.sub(r"[^\W\d_]+", lambda word: ".".join(syllables(word[0])), text)
