"""The rows of a user's file, whether it is text, a table or JSON. What a row says is for problem_files.py to read."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from minigpt.errors import UserError, require
from minigpt.files import read_lines

MOST_BYTES = 250_000_000
MOST_JSON_BYTES = 25_000_000  # of one JSON document, which has to be read whole
SAMPLE = 100  # lines, from which a file's layout is worked out
PROBLEM_FIELDS = ("problem", "question", "query", "context", "ctx", "expression", "prompt", "input", "soal")
ANSWER_FIELDS = ("answer", "response", "completion", "solution", "result", "target", "output", "jawaban")
ANSWER_LINE = re.compile(r"\s*(?:A|Ans|Answer|Jawab)\s*[0-9]*\s*:\s*(.*)", re.IGNORECASE)

AnswerOf = Callable[[str], str | None]  # the true answer to a cell's problem, or None if it holds no problem


class Row(NamedTuple):
    number: int  # its line, or in a JSON document its place in the list
    question: str
    stated: str = ""  # the answer, if it has a field or a line of its own
    fault: str = ""  # why it cannot be read at all
    labelled: bool = True  # whether the layout says that it is a problem; a line of plain text may be a title


class Layout(NamedTuple):
    delimiter: str
    problem: int  # columns
    answer: int | None
    width: int
    header: int  # how many lines come before the first row


def read_rows(path: Path, answer_of: AnswerOf) -> Iterator[Row]:
    """A file's name says little: a .txt may hold tabs, and a .json may hold lines. So its first lines decide."""
    size = path.stat().st_size if path.is_file() else 0
    require(size <= MOST_BYTES, f"{path} has {size:,} bytes, and the limit is {MOST_BYTES:,}. Split it into parts.")
    lines = ("" if line.startswith("```") else line for line in read_lines(path, any_ending=True))  # Markdown's fences
    sample = list(islice(lines, SAMPLE))
    require("\0" not in "".join(sample), f'{path} is not UTF-8 text. Save it again, choosing "UTF-8".')
    everything = chain(sample, lines)
    filled = [line.strip() for line in sample if line.strip()]
    if any(map(is_record, filled[:3])):
        return json_lines(everything)
    if filled and re.match(r'\{|\[\s*([\[{"\]]|$)', filled[0]):
        limit = f"The limit for one JSON document is {MOST_JSON_BYTES:,} bytes. Save {path} as JSON Lines."
        require(size <= MOST_JSON_BYTES, limit)
        return json_document(path, "\n".join(everything))
    layout = with_header(sample) or without_header(filled, answer_of)
    return table_rows(path, everything, layout) if layout else text_rows(everything)


def field_name(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower().removesuffix("s")


def find_field(names: Iterable[str], fields: tuple[str, ...]) -> int | None:
    known = [field_name(name) for name in names]
    return next((known.index(field) for field in fields if field in known), None)


def from_json(text: str) -> Any:
    return json.loads(text, parse_int=str, parse_float=str)  # as written, so that 1.250 does not become 1.25


def is_record(line: str) -> bool:
    """Whether a line is, by itself, one problem in JSON. In a list that is spread over lines, it has a comma."""
    try:
        record = from_json(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(record, dict) and not any(isinstance(item, list | dict) for item in problem_of(record))


def problem_of(record: dict[str, Any]) -> list[Any]:
    column = find_field(record, PROBLEM_FIELDS)
    return list(record.values()) if column is None else [list(record.values())[column]]


def record_row(number: int, record: Any) -> Row:
    """A record is a problem, a pair of a problem and its answer, or an object with named fields."""
    question, stated = record if isinstance(record, list) and len(record) == 2 else (record, None)
    if isinstance(record, dict):
        values, columns = list(record.values()), [find_field(record, own) for own in (PROBLEM_FIELDS, ANSWER_FIELDS)]
        question, stated = (None if column is None else values[column] for column in columns)
    if not isinstance(question, str):
        fault = f"It has no text in a field named {', '.join(PROBLEM_FIELDS[:4])} or the like. Rename its field."
        return Row(number, json.dumps(record, ensure_ascii=False), fault=fault)
    return Row(number, question, "" if stated is None else str(stated))


def json_lines(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            try:
                yield record_row(number, from_json(line))
            except (ValueError, RecursionError):
                yield Row(number, line.strip(), fault="It is not valid JSON, as the other lines are. Mend it.")


def json_document(path: Path, text: str) -> Iterator[Row]:
    try:
        records = from_json(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}. Mend it there.") from None
    if isinstance(records, dict):
        tables = {name: item for name, item in records.items() if isinstance(item, list | dict)}
        columns = [list(item.values()) if isinstance(item, dict) else item for item in tables.values()]
        if None not in (find_field(tables, PROBLEM_FIELDS), find_field(tables, ANSWER_FIELDS)):  # column by column
            require(len(set(map(len, columns))) == 1, f"The lists in {path} differ in length. Make them agree.")
            records = [dict(zip(tables, values, strict=True)) for values in zip(*columns, strict=True)]
        elif (named := find_field(tables, (*PROBLEM_FIELDS, "data", "item", "row", "example"))) is not None:
            records = columns[named]
        else:
            lists = [item for item in tables.values() if isinstance(item, list)]
            records = lists[0] if len(lists) == 1 else [records]
    return (record_row(number, record) for number, record in enumerate(records, start=1))


def cells_of(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])


def with_header(sample: list[str]) -> Layout | None:
    """Whatever stands above the header is a title."""
    for number, line in enumerate(sample, start=1):
        for delimiter in "\t;,|":
            cells = cells_of(line, delimiter)
            if len(cells) > 1 and (problem := find_field(cells, PROBLEM_FIELDS)) is not None:
                return Layout(delimiter, problem, find_field(cells, ANSWER_FIELDS), len(cells), number)
        if re.search(r"[0-9]\s*[+*×÷=]\s*[0-9]", line):
            break  # the problems have begun
    return None


def without_header(lines: list[str], answer_of: AnswerOf) -> Layout | None:
    for delimiter in "\t;,":
        rows = [cells for line in lines if len(cells := cells_of(line, delimiter)) > 1]
        answers = [[answer_of(cell) for cell in row] for row in rows]
        width = max(map(len, rows), default=0)
        counts = [sum(bool(row[column:] and row[column]) for row in answers) for column in range(width)]
        if 2 * max(counts, default=0) <= sum(bool(re.search("[0-9]", line)) for line in lines) - 2 * any(counts):
            continue
        problem = counts.index(max(counts))
        rows = [(row, own[problem]) for row, own in zip(rows, answers, strict=True) if own[problem:] and own[problem]]  # type: ignore[misc]
        if layout := with_evidence(delimiter, problem, rows):  # type: ignore[arg-type]
            return layout
    return None


def with_evidence(delimiter: str, problem: int, rows: list[tuple[list[str], str]]) -> Layout | None:
    """A comma may be part of a number, as in 300 + 1,250. It parts columns only if answers or an index show that."""
    widths = [len(row) for row, _ in rows]
    width = max(set(widths), key=widths.count)

    def right(column: int) -> int:
        return sum(re.sub(r"\.0$", "", "".join(row[column : column + 1]).strip()) == true for row, true in rows)

    answer = max(range(problem + 1, width), key=right, default=None)
    index = [row[0].strip() for row, _ in rows]
    counted = len(rows) > 1 and all(a.isdecimal() and b.isdecimal() and int(a) < int(b) for a, b in pairwise(index))
    answered = answer is not None and 2 * right(answer) >= len(rows)
    if delimiter != "," or answered or (problem and counted) or all(not row[-1].strip() for row, _ in rows):
        return Layout(delimiter, problem, answer, width, header=0)
    return None


def table_rows(path: Path, lines: Iterator[str], layout: Layout) -> Iterator[Row]:
    rest = (f"{line}\n" for line in islice(lines, layout.header, None))
    reader, number = csv.reader(rest, delimiter=layout.delimiter, skipinitialspace=True, strict=True), layout.header + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield table_row(number, cells, layout)
            number = layout.header + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"Cannot read the table in {path} from line {number} on ({error}). Mend its quotes.") from None


def table_row(number: int, cells: list[str], layout: Layout) -> Row:
    whole = layout.delimiter.join(cells).strip(f"{layout.delimiter} ")
    if any(cell.strip() for cell in cells[layout.width :]):
        cause = "A comma in a number splits it: write whole numbers with digits alone." * (layout.delimiter == ",")
        return Row(number, whole, fault=f"It has {len(cells)} cells, and the table has {layout.width}. {cause}".strip())
    if not layout.header and len(cells) < layout.width:  # a line of text among the rows
        return Row(number, whole, labelled=False)
    cells = cells + [""] * layout.width
    question, stated = cells[layout.problem], "" if layout.answer is None else cells[layout.answer]
    if not question.strip():
        return Row(number, whole, fault="Its cell for the problem is empty.", labelled=bool(layout.header))
    return Row(number, question, stated, labelled=bool(layout.header))


def text_rows(lines: Iterable[str]) -> Iterator[Row]:
    """A problem a line, except that a line such as "A: 46" belongs to the one before it."""
    held = None
    for number, line in enumerate(lines, start=1):
        if held and (answer := ANSWER_LINE.fullmatch(line)):
            yield held._replace(stated=answer[1], labelled=True)
            held = None
        elif line.strip(' \t\u00a0\u200b,;"'):
            if held:
                yield held
            held = Row(number, line.strip(), labelled=False)
    if held:
        yield held
