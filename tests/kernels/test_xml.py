"""The scanner, which skips expat for points that repeat their markup, against expat alone."""

import random
import re
from itertools import pairwise
from xml.parsers import expat

import pytest

from trodden.kernels.xml import Limits, ScanError, Scanner, Schema

SCHEMA = Schema(frozenset("s"), frozenset("t"), frozenset("p"), {"x": "x", "y": "y"})
ROOMY = Limits(depth=64, names=1000, tag_bytes=10**6, text_bytes=10**6)
WHITE_SPACE = " \t\r\n"


class Reference:
    """Every byte goes through Python's own binding of expat. A point's cells are a dict."""

    def __init__(self, limits):
        self.limits, self.found, self.path, self.names = limits, [], [], set()
        self.row, self.point_depth, self.text, self.text_depth = {}, 0, "", 0
        self.parser = parser = expat.ParserCreate("UTF-8")
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler = self.characters
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self.refuse_entities
        parser.SkippedEntityHandler = self.refuse_entities

    def read(self, data):
        try:
            self.parser.Parse(data, True)
        except expat.ExpatError as error:
            return expat.ErrorString(error.code), error.lineno
        except ScanError as error:
            return error.cause
        return self.found

    def start(self, spelled, attributes):
        self.path.append(name := local(spelled))
        self.names |= {spelled, *attributes}
        if self.text_depth:
            pass
        elif name in SCHEMA.points:
            if self.point_depth:
                self.end_row()
            self.point_depth = self.point_depth or len(self.path)
            for key, value in attributes.items():
                self.set(local(key), value)
        elif name in SCHEMA.containers and not self.point_depth:
            self.found.append((name, ""))
        elif name in (SCHEMA.readings if self.point_depth else SCHEMA.texts):
            self.text_depth = len(self.path)
        self.check("depth", len(self.path))
        self.check("names", len(self.names))

    def characters(self, text):
        if self.text_depth:
            self.text += text
            self.check("text_bytes", len(self.text.encode()))

    def end(self, _):
        if len(self.path) == self.text_depth:
            if self.point_depth:
                self.set(self.path[-1], self.text)
            else:
                self.found.append((self.path[-1], self.text))
            self.text, self.text_depth = "", 0
        elif len(self.path) == self.point_depth:
            self.end_row()
            self.point_depth = 0
        self.path.pop()

    def set(self, name, text):
        if name in SCHEMA.readings and (text := text.strip(WHITE_SPACE)):
            # Mutations make no exponents, which a number could also have.
            is_number = re.fullmatch(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)", text) and len(text) < 309
            self.row.setdefault(name, float(text) if is_number else text)

    def end_row(self):
        self.found.append(self.row)
        self.row = {}

    def check(self, limit, count):
        if count > getattr(self.limits, limit):
            raise ScanError(limit, 0, "")

    def refuse_entities(self, *_):
        raise ScanError("entities", 0, "")


def local(name):
    return "xmlns" if name.startswith("xmlns:") else name.rpartition(":")[2].lower()


def scanned(data, limits, cuts=()):
    """The rows and elements; or the cause of a refusal; or expat's message and the line."""
    scanner, found = Scanner(SCHEMA, limits), []
    try:
        for start, stop in pairwise([0, *cuts, None]):
            batch = scanner.feed(data[start:stop], stop is None)
            rows = [{} for _ in range(batch.rows)]
            for name, (values, unparsed) in batch.columns.items():
                for row, cell in [*enumerate(values.tolist()), *unparsed]:
                    if cell == cell:
                        rows[row][name] = cell
            for element in reversed(batch.elements):
                rows.insert(element.row, (element.name, element.text))
            found += rows
    except ScanError as error:
        return (str(error), error.line) if error.cause == "syntax" else error.cause
    return found


PROLOGS = [
    '<?xml version="1.0" encoding="ISO-8859-1"?>\n',
    "\ufeff",
    "<!DOCTYPE r>",
    '<!DOCTYPE r SYSTEM "absent.dtd">',
    '<!DOCTYPE r [<!ENTITY k "1">]>',
    '<!DOCTYPE r [<!ATTLIST p x CDATA "1">]>',
]
PLACES = ["{}", "<s>{}</s>", "<s><k><k>{}</k></k></s>", "<t>{}</t>", "<p>{}</p>", "<![CDATA[{}]]>"]
BLANKS = ["", "", "", " ", "\n", "\r\n\t", "\r"]
ASIDES = ["<!-- >1< -->", '<!--<p x="1"></p>-->', "<![CDATA[1</p>]]>", "<?k >1<?>", "&#32;", "k"]
ODD_VALUES = [
    *["", " ", " 7 ", "7\n", "\t7", "1,5", "-.5", "é", "\u2028", "\x7f", "9" * 300, "9" * 5000],
    *["&#49;", "&lt;", "1>", "]", "k=", "\tk=", "\t y="],
]
BREAKS = [*(bytes([byte]) for byte in b"<>&\"'=/ \n\0\x01\xff\xc3"), b"]]>", b"&k;", b"<!--", b""]


def random_point(rng):
    """One point's markup, with `{}` for each value."""

    def slot():
        return rng.choice(ODD_VALUES) if rng.random() < 0.15 else "{}"

    def element(name, depth):
        tag = name
        for key in rng.sample(["x", "y", "k", "n:X", "xmlns:y"], rng.choice([0, 0, 1, 2, 3])):
            space, quote = rng.choice("   \n"), rng.choice(['"', '"', '"', "'"])
            tag += space + key + rng.choices(["=", " = "], [9, 1])[0] + quote + slot() + quote
        inside = "".join(content(depth + 1) for _ in range(rng.randrange(4 - depth)))
        return f"<{tag}>{inside}</{name}>" if inside or rng.random() < 0.5 else f"<{tag}/>"

    def content(depth):
        child = element(rng.choice(["y", "y", "n:Y", "x", "k", "k", "p", "s", "t"]), depth)
        choices = [child, f"<y>{slot()}</y>", slot(), rng.choice(BLANKS), rng.choice(ASIDES)]
        return rng.choices(choices, [6, 6, 2, 4, 1])[0]

    return rng.choice(BLANKS) + element(rng.choice(["p", "p", "p", "n:P"]), 0)


def random_document(rng):
    """Runs of like points, in and out of the places where they are points; perhaps broken."""

    def filled(point):
        def value(_):
            return rng.choice(ODD_VALUES) if rng.random() < 0.03 else str(rng.randrange(100))

        return re.sub("{}", value, point)

    def run():
        kinds = rng.sample(points, rng.choice([1, 1, 2]))
        inside = "".join(filled(rng.choice(kinds)) for _ in range(rng.randrange(25)))
        around = [
            "<s>{}</s>",
            "<s><k><k>{}</k></k></s>",
            "<t>{}</t>",
            "<p>{}</p>",
            "<![CDATA[{}]]>",
        ]
        return rng.choices(["{}", *around], [9, 5, 5, 1, 1, 1])[0].format(inside)

    points = [random_point(rng) for _ in range(rng.choice([2, 3, 12]))]
    prolog = rng.choice(PROLOGS) if rng.random() < 0.15 else ""
    epilog = filled(points[0]) if rng.random() < 0.03 else ""
    text = f"{prolog}<r>{''.join(run() for _ in range(5))}</r>{epilog}"
    [encoding] = rng.choices(["utf-8", "latin-1", "utf-16"], [30, 1, 1])
    data = bytearray(text.encode(encoding, "ignore"))
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
        at = rng.randrange(len(data))
        data[at : at + rng.randrange(2)] = rng.choice(BREAKS)
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.05 else data)


@pytest.mark.parametrize("first", range(0, 3000, 1000))
def test_any_document_however_it_is_cut_is_read_as_expat_alone_reads_it(first):
    for seed in range(first, first + 1000):
        rng = random.Random(seed)
        data = random_document(rng)
        tight = {"depth": rng.randrange(4, 9), "names": 9, "text_bytes": rng.choice([20, 299])}
        limits = ROOMY._replace(**dict(rng.sample(sorted(tight.items()), rng.choice([0, 0, 1]))))
        expected = Reference(limits).read(data)
        cuts = sorted(rng.randrange(len(data) + 1) for _ in range(rng.choice([1, 5, 50])))
        assert scanned(data, limits) == expected, seed
        assert scanned(data, limits, cuts) == expected, seed


def after_a_run_of(point, rest):
    return f"<r>{point * 40}{rest}</r>".encode()


def test_a_closing_quote_after_an_equals_sign_opens_no_value():
    data = after_a_run_of('<p k="\tk=" x="1"></p>', '<p k="\tk=" y="2"></p>')
    assert scanned(data, ROOMY)[-2:] == [{"x": 1}, {"y": 2}]


def test_a_repeated_point_is_held_to_the_limits():
    point = "<p><y>1</y></p>"
    deeper = after_a_run_of(point, f"<s><p></p>{point}</s>")
    assert scanned(deeper, ROOMY._replace(depth=3)) == "depth"
    longer = after_a_run_of(point, point.replace("1", "1" * 21))
    assert scanned(longer, ROOMY._replace(text_bytes=20)) == "text_bytes"
