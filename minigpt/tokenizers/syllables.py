"""Indonesian syllabification by rule. Indonesian is spelt much as it is spoken, so a few rules go a long way.

A syllable is an onset (consonants), a nucleus (one vowel sound) and a coda (consonants): b-a-n, d-i-ng.
Each rule is a named regular expression. In one, (?=x) means "if x comes next" and (?!x) "unless x comes next".
"""

import re


def one_of(spellings: str) -> str:
    """Any of these, in either case. (Regex engines disagree on what their own "ignore case" takes for a letter.)"""
    choices = ("".join(f"[{letter}{letter.upper()}]" for letter in spelling) for spelling in spellings.split())
    return f"(?:{'|'.join(choices)})"


VOWEL = one_of("a e i o u é è ê")
CONSONANT = one_of("b c d f g h j k l m n p q r s t v w x y z")
WORD_END = f"(?!{VOWEL}|{CONSONANT})"
# Four pairs of letters are one sound each. (?>x) never gives back half of one, so it is pa.sa.ngan.
SOUND = f"(?>{one_of('ng ny kh sy')}|{CONSONANT})"

# Two vowels glide into one only if no consonant closes their syllable: pan.tai and sau.da.ra, but la.ut.
# A suffix that takes the consonant away does not change that: la.u.tan.
SUFFIX = one_of("an i") + WORD_END
DIPHTHONG = f"{one_of('ai au oi')}(?={WORD_END}|{SOUND}(?!{SUFFIX}){VOWEL})"
NUCLEUS = f"(?:{DIPHTHONG}|{one_of('ei')}{WORD_END}|{VOWEL})"  # sur.vei, but ke.i.ngi.nan

# The first of these that fits closes the syllable. If none does, the syllable stays open: pu.lu.han.
CODAS = [
    f"{CONSONANT}+{WORD_END}",  # all that is left of the word: teks
    f"{one_of('ks')}(?={CONSONANT})",  # the x of a borrowed word: eks.tra
    f"{one_of('ns rs')}(?={one_of('f k l m p')}{VOWEL})",  # trans.fer, pers.pek.tif
    f"{one_of('nk rk lk mp')}(?={one_of('s t')})",  # no syllable starts with kt: plank.ton
    f"{SOUND}(?!{VOWEL})",  # one sound, unless a vowel needs it as its onset: ban.ding, ul.tra
]
SYLLABLE = f"(?:{CONSONANT}*{NUCLEUS}(?:{'|'.join(CODAS)})?|{CONSONANT}+)"  # or a word with no vowel: km


def syllables(word: str) -> list[str]:
    """Split a word as it is spoken: "puluhan" gives pu, lu, han. Anything but a letter stands alone."""
    return re.findall(f"{SYLLABLE}|.|\n", word)


def dotted(text: str) -> str:
    """The text with a dot between the syllables of each word."""
    return re.sub(r"[^\W\d_]+", lambda word: ".".join(syllables(word[0])), text)
