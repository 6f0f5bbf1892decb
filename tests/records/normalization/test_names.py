"""People, organizations, addresses and scripts."""

import pytest
from value_comparison import list_differences

import howalike as ha


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Lindhorst Gesellschaft mit beschränkter Haftung", "Lindhorst GmbH"),
        ("Aceros Vega Sociedad Anónima", "Aceros Vega S.A."),
        ("Общество с ограниченной ответственностью «Тихий Берег»", "ООО Тихий Берег"),
        ("(주)한빛유리", "한빛유리 주식회사"),
        ("有限会社青葉工芸", "青葉工芸"),
        ("Birkenhofstr. 3", "Birkenhof Straße 3"),
        ("Avda. del Puerto 8", "Avenida del Puerto 8"),
        ("ул. Лесная 5", "улица Лесная 5"),
        ("若葉2丁目5番9号", "若葉2-5-9"),
        ("12 Alder Rd Apt 4", "12 Alder Road #4"),
        ("مُحَمَّد", "محمد"),
        ("علی", "علي"),
        ("髙橋 沢子", "高橋 澤子"),
        ("Пeтрoв", "Петров"),
        ("José Muñoz", "Jose Munoz"),
    ],
)
def test_equivalent_names(first, second):
    assert set(list_differences(first, second)) <= {"reordered"}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Peggy Alder", "Margaret Alder", "nickname"),
        ("Alan Voss", "Albert Voss", "other_word"),  # Both are Al.
        ("M. Alder", "Margaret Alder", "truncated"),
        ("Voss Engnrng", "Voss Engineering", "abbreviation"),
        ("RSPO", "Royal Society of Piano Owners", "abbreviation"),
        ("Lê Văn Hùng", "Lê Văn Húng", "other_diacritic"),
        ("12 Alder Rd Apt 4", "12 Alder Rd Apt 5", "other_number"),
        ("Flat white", "White", "extra_word"),
        ("احمد", "حامد", "possible_typo"),
    ],
)
def test_kinds_of_difference(first, second, expected):
    assert list_differences(first, second) == [expected]


@pytest.mark.parametrize(
    "translations",
    [
        ["ألكسندر مارتن", "روبرت كولمان", "دانيال فيرناندز", "سوزان بالمر", "فيكتور ساندرز", "باتريك نيلسون"],
        ["Александр Мартин", "Роберт Колман", "Даниэль Фернандес", "Сьюзан Палмер", "Виктор Сандерс", "Патрик Нельсон"],
        ["אלכסנדר מרטין", "רוברט קולמן", "דניאל פרננדז", "סוזן פלמר", "ויקטור סנדרס", "פטריק נלסון"],
        ["알렉산더 마틴", "로버트 콜먼", "다니엘 페르난데스", "수잔 팔머", "빅터 샌더스", "패트릭 넬슨"],
    ],
)
def test_transliteration_is_best_candidate(translations):
    names = [
        "Alexander Martin",
        "Robert Coleman",
        "Daniel Fernandez",
        "Susan Palmer",
        "Victor Sanders",
        "Patrick Nelson",
    ]
    assert ha.records.match(names, translations).found.best["right"].to_list() == list(range(6))


def test_pinyin_is_best_candidate():
    result = ha.records.match(
        ["Zhang Wei", "Li Xiaolan", "Chen Jianguo", "Wang Fang"], ["张伟", "李晓岚", "陈建国", "王芳"]
    )
    assert result.found.best["right"].to_list() == list(range(4))


def test_synonyms_relate_only_one_group(tmp_path):
    synonyms = tmp_path / "synonyms.csv"
    synonyms.write_text("Zo,Zolten\nZo,Zorana\n,\nKip,\n")
    for given in synonyms, [("Zo", "Zolten"), ("Zo", "Zorana"), ("Kip", None)]:
        assert ha.records.dedupe(["Zolten Quayle", "Zorana Quayle"], synonyms=given).added["keep"].all()
        for name in "Zolten Quayle", "Zorana Quayle":
            assert ha.records.match(["Zo Quayle"], [name], synonyms=given).added["reason"].item() == "text agrees"
