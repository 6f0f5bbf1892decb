import pytest
from value_comparison import list_differences


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("url", "HTTPS://www.Example.org/a/", "example.org/a"),
        ("text", "doi:10.5555/ABC.1", "https://dx.doi.org/10.5555/abc.1"),
        ("code", "978-0-306-40615-7", "0306406152"),
        ("code", "123-45-6789", "123456789"),
        ("code", "AB-0123", "ab0123"),
        ("email", "b@example.org; A@example.org", "a@example.org, b@example.org"),
        ("phone", "020 7946 0001; 020 7946 0999", "02079460999 / 02079460001"),
        ("phone", "+49 30 5550 1234", "(030) 55501234"),
    ],
)
def test_equivalent_identifiers(kind, first, second):
    assert list_differences(first, second, kind) == []


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("url", "https://example.org/x/aB", "https://example.org/x/Ab"),
        ("text", "https://example.org/x-y", "https://example.org/x/y"),
        ("code", "2-34", "23-4"),
        ("email", "a.bc@example.org", "ab.c@example.org"),
    ],
)
def test_different_identifiers(kind, first, second):
    assert list_differences(first, second, kind)


@pytest.mark.parametrize("placeholder", ["000-000-0000", "+49", "999 999 9999", "unbekannt", "不明"])
def test_placeholder_phone_is_missing(placeholder):
    assert list_differences(placeholder, "030 5550 1234", "phone") == ["missing"]
