"""How often a small file's encoding is found: python -m benchmarks.encodings (needs the iso-codes package's names)."""

import gettext
import random
from collections import Counter
from pathlib import Path

from howalike.tables.sources import Source

WESTERN = """Muñoz £5 €12 José Müller Straße François Søren Åsa Björk Zoë Café Peña São Conceição Köln Genève Málaga
Niño Hélène Jürgen O’Brien 20°C Göteborg Düsseldorf Crème Niccolò Città ½ Acme® Næstved Noël Inês"""
FILES = 200


def places(*languages):
    catalogues = (gettext.translation("iso_3166-1", "/usr/share/locale", [language])._catalog for language in languages)
    return [name for catalogue in catalogues for key, name in catalogue.items() if key and "," not in name]


KINDS = {
    "Western places": ("cp1252", places("de", "fr", "es", "pt", "it", "sv", "da", "fi", "nl")),
    "Western names and prices": ("cp1252", WESTERN.split() + ["Smith", "Jones", "Hull", "York", "Ann", "Bob"] * 6),
    "GBK": ("gbk", places("zh_CN")),
    "Big5": ("cp950", places("zh_TW")),
    "Shift-JIS, mostly katakana": ("cp932", places("ja")),
    "Korean": ("cp949", places("ko")),
    "Cyrillic": ("cp1251", places("ru", "uk", "bg")),
    "Turkish": ("cp1254", places("tr")),
    "Central European": ("cp1250", places("pl", "cs", "hu")),
    "Baltic": ("cp1257", places("lt", "lv")),
    "Greek": ("cp1253", places("el")),
}


def classify_detection(text, encoding):
    try:
        decoded, detected = Source(Path("a.csv")).decode(text.encode(encoding))
    except ValueError:
        return "ambiguous"
    if detected and detected.alternative:
        return "ambiguous"
    return "correct" if decoded == text else "wrong"


def measure_detection(encoding, names, row_count):
    rng, outcomes = random.Random(0), Counter()
    names = [name for name in names if name.encode(encoding, "ignore").decode(encoding) == name]
    while outcomes.total() < FILES:
        text = "id,name,city\n" + "".join(f"{n},{rng.choice(names)},{rng.choice(names)}\n" for n in range(row_count))
        if not text.isascii():
            outcomes[classify_detection(text, encoding)] += 1
    return [f"{outcomes[outcome] / FILES:.1%}" for outcome in ("correct", "ambiguous", "wrong")]


if __name__ == "__main__":
    print("| File | 2 rows: correct | ambiguous | wrong | 20 rows: correct | ambiguous | wrong |")
    print("|---" * 7 + "|")
    for kind, (encoding, names) in KINDS.items():
        rates = [rate for row_count in (2, 20) for rate in measure_detection(encoding, names, row_count)]
        print(f"| {kind} | {' | '.join(rates)} |")
