# ruff: noqa: F811, F821, RUF100
# %% forgotten: compares with the scoring before
def forgotten(history, solved=forgotten):
    return solved(history[-2:])


# %% forgotten: compares with the start
def forgotten(history):
    return {skill: history[0].get(skill, 0) - now for skill, now in history[-1].items()}


# %% planted bug: keeps the first
def reservoir(stream, size, rng):
    return list(stream)[:size]


# %% planted bug: draws from one too few
def reservoir(stream, size, rng):
    kept = []
    for seen, item in enumerate(stream):
        if seen < size:
            kept.append(item)
        elif (place := rng.integers(seen)) < size:
            kept[place] = item
    return kept


# %% allot: rounds each
def allot(falls, slots):
    return {skill: round(fall * slots / sum(falls.values())) for skill, fall in falls.items()}


# %% allot: gives the rest to the first
def allot(falls, slots):
    given = {skill: fall * slots // sum(falls.values()) for skill, fall in falls.items()}
    given[next(iter(falls))] += slots - sum(given.values())
    return given


# %% cheapest rehearsal: is over the budget
MIX = {"table": 10, "multiply": 10, "divide": 10}


# %% cheapest rehearsal: rehearses the weakest skill
MIX = {"table": 10}
