# SPDX-License-Identifier: GPL-2.0
"""Damages an object field by field, and a text word by word."""

import re

# The offset and the size of each field. Names are those of <elf.h>, less their prefix.
HEADER = {
    "magic": (0, 4),
    "class": (4, 1),
    "data": (5, 1),
    "type": (16, 2),
    "machine": (18, 2),
    "shoff": (40, 8),
    "shentsize": (58, 2),
    "shnum": (60, 2),
    "shstrndx": (62, 2),
}
SECTION = {
    "name": (0, 4),
    "type": (4, 4),
    "flags": (8, 8),
    "offset": (24, 8),
    "size": (32, 8),
    "link": (40, 4),
    "info": (44, 4),
    "entsize": (56, 8),
}
SYMBOL = {"name": (0, 4), "info": (4, 1), "shndx": (6, 2), "value": (8, 8), "size": (16, 8)}
RELA = {"offset": (0, 8), "type": (8, 4), "symbol": (12, 4), "addend": (16, 8)}
SHT_SYMTAB, SHT_RELA, SHT_NOBITS, SHT_REL = 2, 4, 8, 9
SHN_ABS, SHN_COMMON, SHN_XINDEX = 0xFFF1, 0xFFF2, 0xFFFF
_SECTION_SIZE, _ROW_SIZE = 64, 24


class Row:
    def __init__(self, data, start, fields):
        self.data, self.start, self.fields = data, start, fields

    def _place(self, field):
        offset, size = self.fields[field]
        return slice(self.start + offset, self.start + offset + size)

    def __getitem__(self, field):
        return int.from_bytes(self.data[self._place(field)], "little")

    def __setitem__(self, field, value):
        size = self.fields[field][1]
        self.data[self._place(field)] = (value % 256**size).to_bytes(size, "little")


class Image:
    """A copy of a sound object, whose rows can be changed. They are found once, at the start."""

    def __init__(self, data):
        self.data = bytearray(data)
        self.header = Row(self.data, 0, HEADER)
        starts = (self.header["shoff"] + n * _SECTION_SIZE for n in range(self.header["shnum"]))
        self.sections = [Row(self.data, start, SECTION) for start in starts]
        self.section = self._by_name(self.sections, self.header["shstrndx"])
        self.symbols = self._rows(self.section[".symtab"], SYMBOL)
        self.symbol = self._by_name(self.symbols, self.section[".symtab"]["link"])
        self.relas = {
            name: self._rows(table, RELA)
            for name, table in self.section.items()
            if table["type"] == SHT_RELA
        }

    def _rows(self, table, fields):
        starts = range(table["offset"], table["offset"] + table["size"], _ROW_SIZE)
        return [Row(self.data, start, fields) for start in starts]

    def _by_name(self, rows, strings):
        starts = (self.sections[strings]["offset"] + row["name"] for row in rows)
        names = (self.data[start : self.data.index(0, start)].decode() for start in starts)
        return dict(zip(names, rows, strict=True))


def _odd_value(dice, image, rows, row, field):
    """Mostly one that is plausible: that of another row, or just beside a bound."""
    bits = 8 * row.fields[field][1]
    sizes = [section["size"] for section in image.sections]
    return dice.choice(
        [
            *(dice.choice(rows)[field] for _ in range(4)),
            row[field] + dice.choice([-24, -8, -4, -1, 1, 4, 8, 24]),
            row[field] ^ 1 << dice.randrange(bits),
            dice.choice([len(image.sections), len(image.symbols), len(image.data)]),
            dice.choice(sizes) - dice.randrange(5),
            dice.randrange(12),
            dice.choice([0, -1, 1 << bits - 1, (1 << bits - 1) - 1, SHN_ABS, SHN_COMMON]),
        ]
    )


def damage_object(dice, data):
    image = Image(data)
    tables = [image.sections] * 3 + [image.symbols] * 3
    tables += [[row for rows in image.relas.values() for row in rows] or image.symbols] * 4
    contents = [range(s["offset"], s["offset"] + s["size"]) for s in image.sections if s["size"]]
    for _ in range(dice.choice([1, 1, 2, 4])):
        rows = dice.choice([*tables, [image.header], None, None, None])
        if rows:
            row = dice.choice(rows)
            field = dice.choice(list(row.fields))
            row[field] = _odd_value(dice, image, rows, row, field)
        else:
            content = dice.choice(contents)
            place = dice.choice([content[0], content[-1], *dice.choices(content, k=4)])
            image.data[place] = dice.choice(b'\0\0\n":,CEIOx\x90\xb8\xe8\xff')
    return image.data[: dice.randrange(len(data))] if dice.random() < 0.02 else image.data


_ODD_WORDS = (
    *(b"\0", b"\xff", b"\xc2\xa0", b"\r", b"\n", b"\\", b'"', b"'", b"/*", b"*/", b"#", b"$"),
    *(b";", b":", b",", b"(", b")", b"=", b"%", b"*", b"-", b"", b"9" * 30, b"x" * 300),
)


def damage_text(dice, text):
    for _ in range(dice.choice([1, 2, 4, 8])):
        pattern = dice.choice([rb"(?s)[\w.$]+|\(%rip\)|.", rb"[^\n]*\n|[^\n]+"])
        pieces = re.findall(pattern, text) or [b""]
        here, there = dice.randrange(len(pieces)), dice.randrange(len(pieces))
        pieces[here], pieces[there] = dice.choice(
            [
                (pieces[there], pieces[here]),
                (pieces[there], pieces[there]),
                (pieces[here] + pieces[there], pieces[there]),
                (pieces[here] * dice.choice([2, 70]), pieces[there]),
                (dice.choice(_ODD_WORDS), pieces[there]),
                (pieces[here] + dice.choice(_ODD_WORDS), pieces[there]),
            ]
        )
        text = b"".join(pieces)[: 1 << 15]
    return text[: dice.randrange(len(text) + 1)] if dice.random() < 0.1 else text
