"""The method itself: its teachers' worked examples, and when a glance must go on."""

import re
from random import Random

import pytest

from minigpt.arithmetic import trace


def results(problem, kind):
    return [step.result for step in trace(problem).steps if step.kind == kind]


def test_the_worked_addition():
    assert trace("4859 + 3148").text.split("\n") == [
        "susun 4859 + 3148",
        "ribuan: 4 + 3 = 7, lirik 8 + 1 = 9, lirik 5 + 4 = 9, lirik 9 + 8 = 17, naik, tulis 8",
        "ratusan: 8 + 1 = 9, lirik 5 + 4 = 9, lirik 9 + 8 = 17, naik, tulis 0",
        "puluhan: 5 + 4 = 9, lirik 9 + 8 = 17, naik, tulis 0",
        "satuan: 9 + 8 = 17, tulis 7",
        "jadi 8007",
    ]


def test_the_worked_subtraction():
    assert results("8021 - 1329", "difference") == [7, 7, 0, 2]
    assert results("8021 - 1329", "partner") == [7, 1]
    assert results("8021 - 1329", "lower") == [6, 6, 9]
    assert results("8021 - 1329", "digit") == [6, 6, 9, 2]


def test_the_worked_products():
    assert results("23 * 12", "product") == [2, 4, 3, 6]
    assert results("23 * 12", "sum") == [7]
    assert results("23 * 12", "merge") == [27, 276]
    assert results("24 * 6", "product") == [12, 24] and results("24 * 6", "merge") == [144]


def test_the_worked_division():
    assert results("2345 : 15", "digit")[-3:] == [1, 5, 6]
    assert results("2345 : 15", "remainder")[-3:] == [8, 9, 5]
    assert trace("2345 : 15").text.endswith("156 sisa 5")


@pytest.mark.parametrize(("sign", "word"), [("+", "naik"), ("-", "turun")])
def test_a_glance_goes_on_exactly_while_it_is_in_doubt(sign, word):
    rng = Random(sign)
    for _ in range(300):
        length = rng.randint(1, 7)
        right, left = sorted("".join(rng.choices("0459", k=length)).replace("0", "1", 1) for _ in range(2))
        if left[0] == "0":
            continue
        columns = [(int(a), int(b)) for a, b in zip(left, right, strict=True)]
        lines = [line for line in trace(f"{left} {sign} {right}").text.split("\n") if "tulis" in line]
        assert len(lines) == length
        for i, line in enumerate(lines):
            own, *seen = [(int(a), int(b)) for a, b in re.findall(r"(?::|lirik) (\d) [-+] (\d)", line)]
            assert [own, *seen] == columns[i : i + 1 + len(seen)]
            doubts = [a + b == 9 if sign == "+" else a == b for a, b in seen]
            assert all(doubts[:-1]) and (i + len(seen) == length - 1 or not doubts[-1])
            a, b = int(left[i + 1 :] or 0), int(right[i + 1 :] or 0)
            assert (word in line) == (a + b >= 10 ** (length - 1 - i) if sign == "+" else a < b)


def test_places_are_named_from_the_front():
    lines = trace("1111111 + 1").text.split("\n")[1:-1]
    names = ["jutaan", "ratus ribuan", "puluh ribuan", "ribuan", "ratusan", "puluhan", "satuan"]
    assert [line.split(":")[0] for line in lines] == names


def test_nothing_is_carried_or_borrowed(short_problems):
    assert not any(re.search("simpan|pinjam", trace(problem).text) for problem in short_problems)
