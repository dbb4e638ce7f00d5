import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minigpt.tokenizers import syllables
from minigpt.tokenizers.syllables import dotted

RULES = {
    "a lone consonant opens the next syllable": "pu.lu.han se.ko.lah i.bu ma.ka.nan",
    "two consonants part": "ban.ding tem.pat Ap.ril ik.lan",
    "three part after the first": "ul.tra ben.trok in.stru.men",
    "a digraph is one sound": "pa.sa.ngan ba.nyak a.khir ma.sya.ra.kat bang.krut ikh.las tang.gal",
    "two vowels part": "sa.tu.an ju.ta.an bu.ah di.a ke.i.ngi.nan",
    "a diphthong stays whole": "pan.tai pu.lau am.boi sur.vei sau.da.ra boi.kot",
    "but not in a closed syllable": "na.ik la.ut ka.in da.un.nya",
    "nor before a suffix": "la.u.tan per.ma.i.nan ke.na.i.kan",
    "borrowed codas": "teks kom.pleks eks.tra trans.fer pers.pek.tif sank.si",
    "either case": "PA.SA.NGAN Pan.tai ka.fé",
    "no vowel": "km",
}


@pytest.mark.parametrize("words", RULES.values(), ids=list(RULES))
def test_rule(words):
    assert dotted(words.replace(".", "")) == words


def test_whatever_is_no_letter_stands_alone():
    assert syllables("kupu-kupu 12\n") == ["ku", "pu", "-", "ku", "pu", " ", "1", "2", "\n"]
    assert dotted("Berapa 12 ribu?") == "Be.ra.pa 12 ri.bu?"


@settings(derandomize=True, deadline=None, database=None)
@given(st.text() | st.text("aiuengykhsrtNG"))
def test_no_letter_is_lost(text):
    assert "".join(syllables(text)) == text
