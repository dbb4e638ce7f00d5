"""School traces, in Indonesian: from the right, with simpan (carry) and pinjam (borrow).

The prompt, the names of the places and the last line are GASING's, so that a race between the two tests the procedure.
"""

from minigpt.arithmetic.gasing import Gasing, conclude, gather, larger_first, line_up
from minigpt.arithmetic.places import heading
from minigpt.arithmetic.problems import Problem
from minigpt.arithmetic.steps import Page, Trace, digits


class School(Gasing):
    name = "school"
    version = 1

    def trace(self, problem: Problem) -> Trace:
        page = Page(self.prompt(problem))
        procedure = {"+": add, "-": subtract, "*": multiply, "/": divide}[problem.operation]
        procedure(page, problem.left, problem.right)
        return page.trace()


def add(page: Page, left: int, right: int) -> None:
    written = add_columns(page, left, right, [])
    conclude(page, gather(page, written), written)


def add_columns(page: Page, left: int, right: int, reads: list[int]) -> list[int]:
    """Sum each column with the carry from the one before. Returns the steps that wrote digits, the front first."""
    source = line_up(page, "line up", left, "+", right, reads)
    length = page.steps[source].result
    written: list[int] = []
    carry: list[int] = []
    for place, (a, b) in enumerate(zip(digits(left, length), digits(right, length), strict=True)):
        page.new_line(*heading(place))
        terms = (a, b, 1) if carry else (a, b)
        text = f"{' + '.join(map(str, terms))} = {sum(terms)}"
        total = page.write("sum", place, terms, sum(terms), text, text, [source, *carry])
        digit, carry = write_and_carry(page, place, total, last=place == length - 1)
        written.insert(0, digit)
    return written


def write_and_carry(page: Page, place: int, step: int, last: bool) -> tuple[int, list[int]]:
    """Write the units of a step's result and carry its tens. The last column has nowhere to carry to, so writes all."""
    value = page.steps[step].result
    tens, units = (0, value) if last else divmod(value, 10)
    digit = page.write("digit", place, (value,), units, f"tulis {units}", f"write {units}", [step])
    if not tens:
        return digit, []
    return digit, [page.write("carry", place, (value,), tens, f"simpan {tens}", f"carry {tens}", [step])]


def subtract(page: Page, left: int, right: int) -> None:
    """Where a column cannot be subtracted it borrows ten, and the next column pays one back."""
    source, comparison = larger_first(page, left, right)
    length, sign = page.steps[source].result, -1 if left < right else 1
    left, right = max(left, right), min(left, right)
    written: list[int] = []
    debt: list[int] = []
    for place, (a, b) in enumerate(zip(digits(left, length), digits(right, length), strict=True)):
        page.new_line(*heading(place))
        taken, reads = (b, 1) if debt else (b,), [source, *debt]
        minus = "".join(f" - {number}" for number in taken)
        debt, word, gloss = [], "", ""
        if a < sum(taken):
            texts = f"{a}{minus} tidak bisa", f"{a}{minus} cannot be done"
            reads = debt = [page.write("borrow", place, (a, *taken), 1, *texts, reads)]
            a, word, gloss = a + 10, "pinjam ", "borrow: "
        value = a - sum(taken)
        text = f"{a}{minus} = {value}"
        step = page.write("difference", place, (a, *taken), value, word + text, gloss + text, reads)
        written.insert(0, page.write("digit", place, (value,), value, f"tulis {value}", f"write {value}", [step]))
    conclude(page, sign * gather(page, written), [comparison, *written])


def multiply(page: Page, left: int, right: int) -> None:
    """Write a row for each digit of the right number, and add each new row to those before it."""
    so_far = [row(page, left, digits(right)[0], 0)]
    for place, digit in list(enumerate(digits(right)))[1:]:
        new = row(page, left, digit, place)
        page.new_line()
        so_far = add_columns(page, gather(page, so_far), page.steps[new].result, [*so_far, new])
    conclude(page, gather(page, so_far), so_far)


def row(page: Page, number: int, times: int, shift: int) -> int:
    """Multiply a number by one digit, which stands `shift` places from the right."""
    page.new_line(*heading(shift))
    written: list[int] = []
    carry: list[int] = []
    for place, a in enumerate(digits(number)):
        carried = [page.steps[step].result for step in carry]
        value = a * times + sum(carried)
        text = " + ".join([f"{a} × {times}", *map(str, carried)]) + f" = {value}"
        product = page.write("product", place + shift, (a, times, *carried), value, text, text, carry)
        digit, carry = write_and_carry(page, place + shift, product, last=place == len(str(number)) - 1)
        written.insert(0, digit)
    value = gather(page, written) * 10**shift
    return page.write("row", shift, (number, times), value, f"baris {value}", f"the row is {value}", written)


def divide(page: Page, dividend: int, divisor: int) -> None:
    """Long division. Even at school it runs from the left, but with no table: each digit is simply stated."""
    remainder = 0
    last: list[int] = []
    written = []
    for place, digit in reversed(list(enumerate(digits(dividend)))):
        page.new_line(*heading(place))
        part = 10 * remainder + digit
        word, gloss = ("turunkan", f"bring down {digit} to make") if last else ("ambil", "take")
        join = page.write("join", place, (remainder, digit), part, f"{word} {part}", f"{gloss} {part}", last)
        times, remainder = divmod(part, divisor)
        written.append(page.write("digit", place, (part, divisor), times, f"tulis {times}", f"write {times}", [join]))
        text = f"{times} × {divisor} = {times * divisor}"
        product = page.write("product", place, (times, divisor), times * divisor, text, text, written[-1:])
        text = f"{part} - {times * divisor} = {remainder}"
        last = [page.write("remainder", place, (part, times * divisor), remainder, text, text, [join, product])]
    conclude(page, gather(page, written), written + last, remainder)
