"""Type inference and the alignment of columns."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import howalike as ha
from benchmarks.people import people
from benchmarks.records import OneTable
from howalike.records.schema.type_inference import infer_hint

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize(
    ("hint", "names"),
    [
        ("phone", "phone 电话 teléfono Telefon téléphone telefone Телефон 電話番号 전화번호 الهاتف"),
        ("address", "address 地址 dirección Anschrift adresse endereço Адрес 住所 주소 العنوان"),
        (
            "birth_date",
            "dob 出生日期 fecha_nacimiento Geburtsdatum date_naissance nascimento дата_рождения "
            "生年月日 생년월일 تاريخ_الميلاد",
        ),
        ("company", "company 公司 empresa Firma société fornecedor Компания 会社名 회사명 الشركة"),
        ("family_name", "surname 姓 apellido Nachname nom_de_famille sobrenome Фамилия 姓 성 اسم_العائلة"),
    ],
)
def test_hints_in_ten_languages(hint, names):
    assert [infer_hint(name) for name in names.split()] == [hint] * 10


def test_types_from_values_alone():
    columns = {
        "person": ["Ann Pryce", "Robert Voss", "Mary Quayle"],
        "company": ["Okuda GmbH", "Birch Ltd", "Vane S.A."],
        "address": ["9 Mill Road", "Calle Mayor 4", "Hauptstraße 12"],
        "email": ["a@example.org", "b@example.org", "c@example.org"],
        "url": ["https://example.org/a", "www.example.com", "http://example.net"],
        "phone": ["+44 1632 960142", "+44 1632 960577", "(415) 555-0142"],
        "date": ["2020-01-05", "3 March 2021", "2019年4月2日"],
        "quantity": ["50 mg", "2 g", "75 µg"],
        "latitude": ["51.50731", "53.48094", "-33.86785"],
        "longitude": ["-0.12762", "-22.23743", "151.20732"],
    }
    result = ha.records.dedupe({f"col{index}": values for index, values in enumerate(columns.values())})
    assert result.columns.sort("column")["kind"].to_list() == list(columns)


@pytest.mark.parametrize("change", ["translated", "anonymous", "constant column", "random column"])
def test_f1_is_independent_of_names_and_unrelated_columns(change):
    table = people(1500, seed=4)
    customers = table.drop("person")
    german = ["Vorname", "Nachname", "Geburtsdatum", "Straße", "Ort", "PLZ", "Telefon", "E-Mail"]
    changed = {
        "translated": customers.rename(dict(zip(customers.columns, german))),
        "anonymous": customers.rename({name: f"col{index}" for index, name in enumerate(customers.columns, 1)}),
        "constant column": customers.with_columns(extra=pl.lit("yes")),
        "random column": customers.with_columns(extra=np.random.default_rng(0).integers(10**6, size=len(table))),
    }[change]
    before, after = (OneTable(frame, table["person"].to_numpy()).run().score.f1 for frame in (customers, changed))
    assert before > 0.93
    assert after == pytest.approx(before, abs=0.03)


def test_files_with_different_headers_are_aligned(howalike):
    run = howalike("dedupe", CASES / "multi_a.csv", CASES / "multi_b.csv")
    assert run.column("group") == [str(row) for row in range(1, 121)] * 2
    assert "university_name + institution" in run.err
    assert set(howalike("dedupe", CASES / "ranking_a.csv", CASES / "ranking_b.csv").column("keep")) == {"true"}


def test_table_of_numbers_alone(howalike):
    measurements = np.random.default_rng(0).normal(50, 10, (199, 5)).round(2)
    pl.DataFrame(np.vstack([measurements, measurements[17]]), list("abcde")).write_csv("a.csv")
    assert howalike("dedupe", "a.csv").column("group") == [*map(str, range(1, 200)), "18"]


@pytest.mark.xfail(reason="The shipped weights find 718 of the 800 pairs, and the target is over 720.")
def test_drifting_dates_and_amounts_are_learned():
    generator = np.random.default_rng(1)
    days = np.datetime64("2025-01-01") + generator.integers(365, size=800)
    amounts = generator.lognormal(6, 1.5, 800).round(2)
    sent = pl.DataFrame({"date": days.astype(str), "amount": amounts})
    received = pl.DataFrame(
        {"date": (days + generator.integers(6, size=800)).astype(str), "amount": (amounts * 0.999).round(2)}
    )
    pairs = ha.records.match(sent, received, kinds={"amount": "number"}).found.pairs
    assert (pairs["left"] == pairs["right"]).sum() > 0.9 * max(len(sent), len(pairs))


def test_truth_counts_only_labelled_rows(howalike):
    assert "precision 100.0%" in howalike("dedupe", CASES / "partial_truth.csv", "--truth", "person").err


def test_placeholder_phone_does_not_link_people():
    others = people(300, duplicates=0).select(
        name=pl.format("{} {}", "first_name", "last_name"), phone="phone", town="city"
    )
    rows = pl.DataFrame({"name": ["No Name", "No Name", "Ann Pryce"], "phone": ["+1"] * 3, "town": ["Elmsby"] * 3})
    assert ha.records.dedupe(pl.concat([rows, others])).added["group"][2] == 3
