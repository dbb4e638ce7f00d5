"""The names of the places, in Indonesian and in English."""

from functools import cache

THOUSANDS = [("ribuan", "thousands"), ("jutaan", "millions"), ("miliaran", "billions"), ("triliunan", "trillions")]
TIMES = [("", ""), ("puluh ", "ten "), ("ratus ", "hundred ")]
PLACES = [("satuan", "units"), ("puluhan", "tens"), ("ratusan", "hundreds")] + [
    (times + name, times_gloss + gloss) for name, gloss in THOUSANDS for times, times_gloss in TIMES
]


@cache
def heading(place: int) -> tuple[str, str]:
    """What opens the line of a place, and its gloss. Past the trillions, places go by number."""
    name, gloss = PLACES[place] if place < len(PLACES) else (f"tempat {place + 1}", f"place {place + 1}")
    return f"{name}: ", f"{gloss}: "
