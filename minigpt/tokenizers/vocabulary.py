"""The 284 tokens. A token's id is its position in VOCABULARY."""

import string


def spaced(listing: str) -> list[str]:
    """Read a listing in which _ stands for a space."""
    return [token.replace("_", " ") for token in listing.split()]


PAD, END = "<pad>", "<end>"
DIGITS = list(string.digits)
SIGNS = spaced("""
    _+_ _-_ _<_ _=_ _>_ _×_ _÷_ ,_ :_ × ÷
""")
# Every syllable of the Indonesian traces, with the spaces that it has there.
TRACE_SYLLABLES = spaced("""
    am an at_ ba ba_ ban Be bel_ _bi bil_ bu bung_ co dak di_ ding_ ga ha han ik _ja ja jam_ _ju ju kan_ kar_ lang_
    li lik_ lis_ lu luh _mi mi mu na nan ngan_ _pa pa_ pan_ pat_ pin pu ra ran _ri ri rik_ ris_ run sa sa_ san _si
    si sil_ sim su sun_ ta tem _ti _tri tri _tu tu tus
""")
# The room that is left goes to everyday syllables.
COMMON_SYLLABLES = spaced("""
    _yang _dan _di _me _se _ke _pe _ber _ter _de _da _a _i _un _ka _sa _ba _ta _ma _men _mem _per _ha _la _be _te
    _ki _su _ku _bu kan nya lah kah la ka ma da ni ki ku ya wa lam lan man tan dah tuk rang lang ngah kang gi ru du
    nga ne le re te se me pe ke de be ko ro to ca ci gu pi sil jum ang nol kat pat lai per ber ter men sar cil bih
    ji
""")
CHARACTERS = list(string.ascii_letters + string.punctuation + " \n\t")
HALF_BYTES = [f"<{value:X}>" for value in range(16)]

VOCABULARY = [*DIGITS, PAD, END, *SIGNS, *TRACE_SYLLABLES, *COMMON_SYLLABLES, *CHARACTERS, *HALF_BYTES]
