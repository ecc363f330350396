"""Bytes become the right text, or a message with the line."""

import pytest

ASCII, GERMAN = "Acme hired Kim.\n", "Die Bäckerei Müller entließ zwölf Angestellte.\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (GERMAN, "cp1252"),
        ("Müller was hired.\n", "cp1252"),
        ("公司宣布裁员。\n", "gb18030"),
        (GERMAN, "utf-16"),
        (GERMAN, "utf-16-le"),
        (GERMAN, "utf-8-sig"),
    ],
)
@pytest.mark.parametrize("before", [0, 3])
def test_common_encodings_need_no_option(text, encoding, before, read, caplog):
    found = read((ASCII * before + text).encode(encoding), name="a.txt")
    assert [record.text + "\n" for record in found] == [ASCII] * before + [text]
    assert ("Guessed" in caplog.text) == (not encoding.startswith("utf"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("公司今天宣布裁員。", "big5"),
        (GERMAN.strip(), "mac-roman"),
        ("Spółka zwolniła pracowników w Łodzi.", "cp1250"),
        ("Компания уволила сотрудников.", "cp1251"),
    ],
)
def test_others_are_named_and_read_once_stated(text, encoding, read):
    content = (ASCII + text).encode(encoding)
    with pytest.raises(
        ValueError, match=f"a.txt:2: the encoding is in doubt.*--encoding {encoding}"
    ):
        read(content, name="a.txt")
    assert read(content, name="a.txt", encoding=encoding)[1].text == text


@pytest.mark.parametrize("lines", [1_000, 30_000])
@pytest.mark.parametrize(("most", "stray"), [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_one_stray_line_is_named(lines, most, stray, read):
    with pytest.raises(ValueError, match=rf"(a.txt:|line ){lines + 1}\b.*UTF-8"):
        read(GERMAN.encode(most) * lines, GERMAN.encode(stray), GERMAN.encode(most), name="a.txt")


def test_a_wrong_statement_is_refused(read):
    with pytest.raises(ValueError, match=r"a.txt:2: the line is not in the encoding utf-8"):
        read((ASCII + GERMAN).encode("cp1252"), name="a.txt", encoding="utf-8")
    with pytest.raises(ValueError, match="no encoding 'klingon'"):
        read(ASCII, name="a.txt", encoding="klingon")
