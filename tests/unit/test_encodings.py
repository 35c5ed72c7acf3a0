import pytest

from stages.toolkit.base.encodings import encoding_of, mixes_encodings

LATIN = "café\n".encode("cp1252")


@pytest.mark.parametrize(
    "content, declared, encoding",
    [
        ("é".encode(), None, "utf-8"),
        (LATIN, None, None),
        (LATIN, "cp1252", "cp1252"),
        ("\ufeffa".encode("utf-32-le"), None, "utf-32-le"),
        (b"#!/usr/bin/python\n# -*- coding: latin-1 -*-\n", None, "iso8859-1"),
        (b'<?xml version="1.0" encoding="Shift_JIS"?>', None, "shift_jis"),
        (b'<?xml version="1.0" encoding="UTF-16"?>.', None, "utf-8"),
        (b"# coding: base64\n", None, "utf-8"),
        (b'open(path, encoding="latin-1")', None, "utf-8"),
    ],
)
def test_an_encoding_is_known_only_where_it_is_named(content, declared, encoding):
    assert encoding_of(content, declared) == encoding


@pytest.mark.parametrize(
    "old, new, mixed",
    [
        (LATIN, LATIN + "ção".encode(), True),
        (LATIN, "caf\ufffd\n".encode(), True),
        (LATIN, LATIN + "ção".encode("cp1252"), False),
        (LATIN, LATIN + b"ascii", False),
        (LATIN, "café\nção".encode(), False),
        ("é ç ".encode() + b"\xff", "é ç ã ".encode() + b"\xff", False),
        ("中文".encode("gbk"), "中文 测试文件".encode("gbk"), False),
        (b"\0\xff", b"\0\xff " + "é".encode(), False),
    ],
)
def test_an_edit_mixes_encodings(old, new, mixed):
    assert mixes_encodings(old, new) == mixed
