import pytest

from minigpt.arithmetic import Problem, parse
from minigpt.errors import UserError


@pytest.mark.parametrize(
    ("spellings", "problem"),
    [
        (["23+12", " 23  + 12 \n", "23 + 12 =", "23 + 12 = ?", "23 + 12?", "023 + 012"], Problem(23, "+", 12)),
        (["23-12", "23 − 12", "23 – 12"], Problem(23, "-", 12)),
        (["23*12", "23x12", "23 X 12", "23 × 12", "23·12"], Problem(23, "*", 12)),
        (["23/12", "23 ÷ 12", "23 : 12"], Problem(23, "/", 12)),
    ],
)
def test_problems_are_read_as_people_type_them(spellings, problem):
    assert {parse(text) for text in spellings} == {problem}


def test_a_problem_survives_its_own_spelling(problems):
    assert [parse(str(problem)) for problem in problems] == problems


@pytest.mark.parametrize(
    "text", ["", "12", "1 +", "1 + 2 + 3", "-1 + 2", "1 + -2", "2 ** 3", "1 + 2 = 3", "٣ + 1", "2² + 1"]
)
def test_anything_else_is_refused_with_the_remedy(text):
    with pytest.raises(UserError, match="Write two whole numbers"):
        parse(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1.250 + 1", "thousands or a fraction"),
        ("1,5 + 1", "thousands or a fraction"),
        ("7 / 00", "division by zero"),
        ("9" * 101 + " + 1", "101 digits, and the limit is 100"),
        ("1 + " + "9" * 10_000, "10000 digits"),
        ("word " * 10_000, "Cannot read"),
    ],
    ids=["point", "comma", "zero", "long", "very long", "prose"],
)
def test_a_refusal_is_short_and_names_its_cause(text, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        parse(text)
    assert len(str(refusal.value)) < 200


def test_answers():
    answers = {"4859 + 3148": "8007", "5 - 60": "-55", "5 - 5": "0", "24 * 6": "144", "2345 / 15": "156 sisa 5"}
    answers |= {"30 / 15": "2", "7 / 15": "0 sisa 7", "9" * 100 + " + 1": "1" + "0" * 100}
    assert {text: parse(text).answer for text in answers} == answers


@pytest.mark.parametrize(("sign", "commutes"), [("+", True), ("*", True), ("-", False), ("/", False)])
def test_only_commuted_twins_share_a_canonical_form(sign, commutes):
    assert (parse(f"12 {sign} 34").canonical == parse(f"34 {sign} 12").canonical) == commutes
    assert parse(f"12 {sign} 34").canonical != parse(f"12 {sign} 35").canonical
