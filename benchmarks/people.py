"""Made-up people, as messy as a customer list: households, twins, moves, blanks, slips and other spellings."""

import numpy as np
import polars as pl

_ONSETS = ["b", "br", "c", "ch", "d", "f", "g", "gr", "h", "j", "k", "l", "m", "n", "p", "r", "s", "st", "t", "v", "w"]
_RHYMES = ["a", "al", "an", "ar", "e", "el", "en", "er", "i", "in", "is", "o", "ol", "on", "or", "ow", "u", "um", "y"]
_STREETS = {"Road": "Rd", "Street": "St", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr", "Crescent": "Cres"}
_SURNAMES = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈"
_CHARACTERS = (
    "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华玉萍红玲芬燕彬鹏辉晨宇浩欣怡子轩涵梓睿思雨佳琪俊博文昊天志建国海波宁"
    "峰亮成东山春梅兰竹菊云飞雪松柏清泉河湖江安康乐和顺德义礼智信永长新光星月"
)
_CITIES = ["北京", "上海", "杭州", "成都", "武汉", "西安", "南京", "宁波", "长沙", "青岛", "厦门", "昆明"]


def _skewed(random, choices, count):
    """Some of the choices, of which the first are common and the last are rare."""
    weights = 1 / (np.arange(len(choices)) + 10)
    return pl.Series(choices).gather(random.choice(len(choices), count, p=weights / weights.sum()))


def _words(random, count, syllables):
    parts = [pl.Series(part).gather(random.integers(len(part), size=count)) for part in (_ONSETS, _RHYMES) * syllables]
    return pl.select(pl.concat_str(parts).str.to_titlecase()).to_series().unique(maintain_order=True)


def _chinese_words(random, count):
    parts = [pl.Series(list(_CHARACTERS)).gather(random.integers(len(_CHARACTERS), size=count)) for _ in range(2)]
    return (parts[0] + parts[1]).unique(maintain_order=True)


def _numbers(random, low, high, count):
    return pl.Series(random.integers(low, high, count)).cast(pl.String)


def _addresses(random, count, chinese):
    town = random.zipf(1.3, count) % 2000
    postcodes = pl.Series(10000 + town * 40 + random.integers(40, size=count)).cast(pl.String)
    if chinese:
        street = _skewed(random, _chinese_words(random, 9000), count) + "路" + _numbers(random, 1, 400, count) + "号"
        street += _numbers(random, 101, 1200, count) + "室"
        return {"street": street, "city": pl.Series(_CITIES).gather(town % len(_CITIES)), "postcode": postcodes}
    street = _numbers(random, 1, 200, count) + " " + _skewed(random, _words(random, 30000, 2), count)
    street += " " + _skewed(random, list(_STREETS), count)
    return {"street": street, "city": _words(np.random.default_rng(1), 3000, 3).gather(town), "postcode": postcodes}


def mistyped(random, texts):
    """Each with a character dropped, doubled or swapped with the next."""
    at = pl.Series((random.random(len(texts)) * (texts.str.len_chars().fill_null(1).to_numpy() - 1)).astype(int))
    before, this, following, after = (
        texts.str.slice(*span) for span in ((0, at), (at, 1), (at + 1, 1), (at + 2, None))
    )
    way = pl.lit(pl.Series(random.integers(3, size=len(texts))))
    middle = pl.when(way == 0).then(following).when(way == 1).then(this + this + following).otherwise(following + this)
    return before + pl.select(middle).to_series() + after


def _distinct_people(random, count, chinese):
    home = np.cumsum(random.random(count) < 0.6)
    homes = int(home[-1]) + 1
    surnames = list(_SURNAMES) if chinese else _words(random, 60000, 2) + _skewed(random, ["", "s", "ton", "ley"], 1)[0]
    days = random.integers(-11000, 15000, count)
    twins = np.flatnonzero((random.random(count) < 0.03) & (np.diff(home, prepend=-1) == 0))
    days[twins] = days[twins - 1]
    first = _skewed(random, _chinese_words(random, 9000) if chinese else _words(random, 3000, 2), count)
    last = _skewed(random, surnames, homes).gather(home)
    local = _words(random, 20 * count + 99, 3)[:count] if chinese else first + "." + last
    columns = {
        "first_name": first,
        "last_name": last,
        "born": pl.Series(days, dtype=pl.Int32).cast(pl.Date).cast(pl.String),
    }
    columns |= {name: cells.gather(home) for name, cells in _addresses(random, homes, chinese).items()}
    landline = pl.Series(random.random(count) < 0.3)
    phones = [_numbers(random, 2 * 10**9, 10**10, size) for size in (homes, count)]
    email = local.str.to_lowercase() + _numbers(random, 1, 100, count) + "@example.com"
    return pl.DataFrame(columns | {"phone": phones[0].gather(home).zip_with(landline, phones[1]), "email": email})


def people(rows, chinese=False, duplicates=0.2, seed=0):
    """A shuffled table, in which the column `person` has the truth."""
    random, copies = np.random.default_rng(seed), int(rows * duplicates)
    table = _distinct_people(random, rows - copies, chinese).with_row_index("person")
    again = table[random.integers(len(table), size=copies)]

    def sometimes(share, changed, cells):
        return changed.zip_with(pl.Series(random.random(len(cells)) < share), cells).alias(cells.name)

    moved = pl.Series(random.random(copies) < 0.1)
    again = again.with_columns(
        cells.zip_with(moved, again[name]).alias(name) for name, cells in _addresses(random, copies, chinese).items()
    )
    slips = {"street": 0.1, "phone": 0.03, "email": 0.03} | ({} if chinese else {"first_name": 0.1, "last_name": 0.1})
    again = again.with_columns(
        sometimes(share, mistyped(random, again[name]), again[name]) for name, share in slips.items()
    )
    again = again.with_columns(
        sometimes(0.15, _numbers(random, 2 * 10**9, 10**10, copies), again["phone"]),
        sometimes(0.3, again["street"].str.replace_many(_STREETS), again["street"]),
        sometimes(0.2, again["born"].str.replace(r"(\d+)-(\d+)-(\d+)", "$3/$2/$1"), again["born"]),
        sometimes(0.2, again["last_name"].str.to_uppercase(), again["last_name"]),
    )
    table = pl.concat([table, again])
    table = table.with_columns(
        sometimes(0.3, table["phone"].str.replace(r"(\d{3})(\d{3})", "($1) $2-"), table["phone"]),
    )
    blanks = {"born": 0.15, "phone": 0.2, "email": 0.3, "street": 0.05, "postcode": 0.1}
    table = table.with_columns(sometimes(share, table[name].clear(rows), table[name]) for name, share in blanks.items())
    if chinese:
        table = table.select("person", pl.concat_str("last_name", "first_name").alias("name"), *table.columns[3:])
    return table[random.permutation(rows)]


AWKWARD = "identical rows", "one surname", "nearly blank", "200 columns", "long descriptions"


def awkward(name, rows):
    """People, spoilt in a way that can make a search slow."""
    random, table = np.random.default_rng(0), people(rows)
    if name == "identical rows":
        return pl.concat([table, table[np.zeros(rows, int)]])
    if name == "one surname":
        return table.with_columns(
            last_name=pl.when(pl.col("person") % 3 == 0).then(pl.lit("Wang")).otherwise("last_name")
        )
    if name == "nearly blank":
        return table.with_columns(
            note=pl.when(pl.lit(pl.Series(random.random(rows) < 0.001))).then(pl.lit("call first"))
        )
    words = pl.Series([f"{a}{b}{c}o" for a in "bcdfghklm" for b in "aeiou" for c in "nprstvz"])
    own = (words.gather(random.integers(len(words), size=rows)).gather(table["person"]) for _ in range(200))
    columns = [cells.alias(f"c{place}") for place, cells in enumerate(own)]
    return table.with_columns(columns if name == "200 columns" else pl.concat_str(columns, separator=" "))


def from_a_template(rows):
    """One sentence, with two slips in each copy."""
    random, texts = np.random.default_rng(0), pl.Series(["Your order has been shipped and will arrive soon"] * rows)
    return mistyped(random, mistyped(random, texts))
