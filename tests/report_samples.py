"""A small input for each command, with Chinese in it, and `odd` wherever a user's text can go."""

import csv
from pathlib import Path

import numpy as np

NAMES = [
    "北京华信科技发展有限公司",
    "北京华信科技发展有限责任公司",
    "上海东方明珠国际贸易有限公司",
    "上海东方明珠国际贸易有限公司。",
    "深圳市蓝海电子技术有限公司第一分公司",
    "深圳市蓝海电子技术有限公司第二分公司",
    "广州南沙远洋物流运输股份有限公司",
    "广州市南沙远洋物流运输股份有限公司",
    "Northwind Traders International Ltd",
    "NORTHWIND TRADERS INTERNATIONAL LTD.",
    "Northwind Traders Internationl Ltd",
    "Café Müller Feinkost und Konditorei GmbH",
    "Cafe Müller Feinkost und Konditorei GmbH",
]
ESSAY = (
    "城市里的树木不只是装饰。它们在夏天降低街道的温度，在雨季留住雨水，也为鸟类和昆虫提供了栖身的地方。 "
    "Trees in a city cool its streets in summer, hold back the rain, and give birds somewhere to live."
)


def _table(path, *rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def write(folder: Path, odd: str) -> dict[str, list[str]]:
    """Gives each command's arguments, to be run in `folder`."""
    rng, names = np.random.default_rng(0), [*NAMES, f"{odd} Ltd", f"{odd} Ltd."]
    _table(folder / "公司.csv", ["名称", "电话"], *([name, f"555-01{n:02}"] for n, name in enumerate(names)))
    orders = [
        "北京华信科技公司",
        "深圳蓝海电子技术有限公司第三分公司",
        "广州南沙远洋物流",
        "Muller Konditorei",
        "杭州茶叶厂",
        odd,
    ]
    _table(folder / "订单.csv", ["名称"], *zip([*orders, NAMES[4]]))

    sizes = np.vstack([rng.multivariate_normal([170, 65], [[60, 50], [50, 80]], 200), [[155, 85], [190, 50]]]).round(1)
    _table(folder / "体检.csv", ["姓名", "身高", odd], *([f"学员{n}", *row] for n, row in enumerate(sizes)))

    truth = rng.random(400) < 0.25
    chance, label = 1 / (1 + np.exp(1.5 - 3 * truth - rng.normal(0, 1.3, 400))), np.array(["正常", odd])
    guess = truth ^ (rng.random(400) < 0.15)
    _table(folder / "预测.csv", ["真实", "旧模型", "概率"], *zip(label[truth * 1], label[guess * 1], chance.round(3)))

    texts = {
        "ref.txt": f"请帮我打开 wifi 设置\n我想喝水\nthe cat sat on the mat\n今天天气很好\n{odd}\n",
        "hyp.txt": f"请帮打开 wife 设置吧\n我想喝茶\nthe cat sit on mat\n今天天气很好\n{odd} 啊\n",
        "words.txt": "the\ncat\nsat\non\nmat\nwifi\n",
        "draft.txt": f"猫坐在垫子上 teh cat sta on teh mat\n{odd} catt\n",
        "作文/张三.txt": f"我的看法如下。\n{ESSAY} {odd} {ESSAY[:12]}",
        "作文/李四.txt": f"{ESSAY.replace('降低', '减少').replace('cool its', 'cool the')} {odd} {ESSAY[:12]}",
        "作文/王五.txt": "这一篇是自己写的，和别人的都不一样。",
    }
    (folder / "作文").mkdir()
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    return {
        "dedupe": ["公司.csv", "--min-similarity", "0.8"],
        "match": ["订单.csv", "公司.csv"],
        "pairs": ["公司.csv", "--min-similarity", "0.5"],
        "matrix": ["公司.csv", "--similarity"],
        "standardize": ["公司.csv", "-c", "名称"],
        "index": ["公司.csv", "-o", "公司.howalike"],
        "compare": [f"他是一个歌手 {odd}", "他也是一个舞者"],
        "outliers": ["体检.csv"],
        "score": ["预测.csv", "--truth", "真实", "--predicted", "旧模型", "--scores", "概率"],
        "wer": ["ref.txt", "hyp.txt", "--unit", "mixed"],
        "spell": ["draft.txt", "--dictionary", "words.txt"],
        "find": ["the cat", "draft.txt", "-k", "4"],
        "copied": ["作文"],
    }
