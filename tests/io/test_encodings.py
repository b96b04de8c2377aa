"""Small simulated tables in many languages, each in the code page that Windows gives it."""

from pathlib import Path

import pytest

from ceptron import CeptronWarning, load, read_table
from ceptron.io import source
from ceptron.io.formats import delimited
from ceptron.io.options import Log, ReadOptions

# Three names, and then two classes.
LANGUAGES = [
    ("cp1250", "wilgotność gęstość zboże żyto jęczmień"),
    ("cp1250", "vlhkost délka třída žito ječmen"),
    ("cp1251", "влажность плотность зерно рожь ячмень"),
    ("cp1251", "moisture density grain рожь ячмень"),
    ("cp1252", "Größe Stärke Güte grün süß"),
    ("cp1252", "humidité densité qualité blé maïs"),
    ("cp1252", "año tamaño categoría maíz trigo"),
    ("cp1252", "umidità densità qualità sì no"),
    ("cp1253", "υγρασία πυκνότητα είδος σιτάρι βρώμη"),
    ("cp1254", "yoğunluk sıcaklık sınıf buğday mısır"),
    ("cp1255", "לחות צפיפות סוג חיטה שעורה"),
    ("cp1256", "رطوبة كثافة نوع قمح شعير"),
    ("cp1257", "drėgmė tankis rūšis kviečiai avižos"),
    ("cp874", "ความชื้น อุณหภูมิ ชนิด ข้าว ถั่ว"),
    ("gbk", "水分 密度 品种 玉米 小麦"),
    ("big5", "水分 溫度 品種 玉米 小麥"),
    ("cp932", "水分 温度 サンプル 小麦 大麦"),
    ("cp949", "수분 밀도 품종 보리 옥수수"),
]


def table(words, n=12):
    *names, first, second = words.split()
    rows = (f"{at * 7 % 11}.25;{at % 5}.5;{(first, second)[at % 2]}" for at in range(n))
    return "\r\n".join([";".join(names), *rows])


def decoded(path, content):
    path.write_bytes(content)
    log = Log(ReadOptions())
    return source.Source(path, log).text(), log


@pytest.mark.parametrize(("encoding", "words"), LANGUAGES)
def test_a_code_page_is_found_and_named(tmp_path, encoding, words):
    text, log = decoded(tmp_path / "t", table(words).encode(encoding))
    assert text == table(words)
    [notice] = log.notices
    assert log.decisions["encoding"].outcome in notice.text
    assert list(notice.remedy.settings) == ["encoding"]
    for unicode in ("utf-8", "utf-8-sig", "utf-16"):
        text, log = decoded(tmp_path / "t", table(words).encode(unicode))
        assert (text, log.notices) == (table(words), [])


@pytest.mark.parametrize("name", ["T(°C)", "µg/L", "m³/h", "Höhe", "€", "±", "Å", "é", "Ø", "ΔT"])
def test_one_sign_is_enough(tmp_path, name):
    for encoding in ("utf-8", "cp1252")[: 1 if name == "ΔT" else 2]:
        text, log = decoded(tmp_path / "t", f"{name},b\n1,2".encode(encoding))
        assert (text, log.decisions["encoding"].outcome) == (f"{name},b\n1,2", encoding)


@pytest.mark.usefixtures("unrendered")
def test_a_file_in_pieces_has_one_encoding_which_its_model_keeps(run, monkeypatch):
    monkeypatch.setattr(source, "HEAD_BYTES", 100)
    monkeypatch.setattr(delimited, "PIECE_BYTES", 500)
    parts = [table(f"a b c {words}", 200) for words in ("oat rye", "gęstość jęczmień", "ż rye")]
    text = "\r\n".join([parts[0], *(part.partition("\n")[2] for part in parts[1:])])
    Path("t.csv").write_bytes(text.encode("cp1250"))
    found = run("train t.csv --stream --out m --solver adam --hidden 2 --max-iter 1 --json")
    assert found["classes"] == ["gęstość", "jęczmień", "oat", "rye", "ż"]
    Path("new.csv").write_bytes("a;b;c\n1;2;ż".encode("cp1250"))
    with pytest.warns(CeptronWarning, match="cp1250"):
        assert read_table("new.csv", model=load("m"))["c"].to_list() == ["ż"]
