"""Check that the installed package is whole, and does the main job from outside the checkout."""

import csv
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import openpyxl

import howalike as ha

CHECKOUT = Path(__file__).resolve().parents[1]
COMMAND = shutil.which("howalike", path=sysconfig.get_path("scripts"))
NAMES = ["Harbour Light Coffee", "青岛啤酒股份有限公司", "Harbour Light Coffee.", "青岛啤酒股份有限公司 "]
GROUPS = [1, 2, 1, 4, 5, 2, 7, 7]  # of examples/customers.csv


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.*") if "__pycache__" not in path.parts}


def numbers(path, column):
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
    else:
        header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    return [int(row[header.index(column)]) for row in rows]


def run(folder, line):
    subprocess.run([COMMAND, *line.split()], cwd=folder, check=True)


source, installed = CHECKOUT / "src" / "howalike", Path(ha.__file__).parent
assert installed != source, "howalike was imported from the checkout"
assert files(installed) == files(source), files(installed) ^ files(source)

groups = ha.dedupe(NAMES, ha.Cosine(tokens=ha.Chars(), idf=True), min_similarity=0.7)
assert groups.group.tolist() == [0, 1, 0, 1], groups.group

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    customers = Path(shutil.copy(CHECKOUT / "examples" / "customers.csv", folder))
    assert ha.records.dedupe(customers).table["group"].to_list() == GROUPS

    book = openpyxl.Workbook()
    for row in csv.reader(customers.read_text("utf-8").splitlines()):
        book.active.append(row)
    book.save(folder / "customers.xlsx")
    for given, written in ("csv", "xlsx"), ("xlsx", "csv"):
        run(folder, f"dedupe customers.{given} -o marked.{written} --report {given}.html")
        assert numbers(folder / f"marked.{written}", "group") == GROUPS
        assert "Pryce" in (folder / f"{given}.html").read_text("utf-8")

    (folder / "names.txt").write_text("\n".join(NAMES), "utf-8")
    run(folder, "dedupe names.txt -o names.csv --report names.html")
    assert numbers(folder / "names.csv", "group") == [1, 2, 1, 2]
    assert NAMES[1] in (folder / "names.html").read_text("utf-8")
print(f"howalike {ha.__version__} works as installed.")
