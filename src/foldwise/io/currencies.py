"""Currency signs from Unicode, and currency codes and abbreviations from the CLDR."""

import functools
import pickle
import unicodedata
from pathlib import Path

lazy from babel import core, localedata, numbers

# Unicode's category Sc within the Basic Multilingual Plane.
CURRENCY_SIGNS = "".join(sign for sign in map(chr, range(0x10000)) if unicodedata.category(sign) == "Sc")
# A sign, which up to three letters may precede: `$`, `₹` or `R$`.
CURRENCY_SYMBOL_PATTERN = f"[A-Za-z]{{0,3}}[{CURRENCY_SIGNS}]"
MAX_ABBREVIATION_LENGTH = 4


def is_currency_code(text: str) -> bool:
    """Return whether `text` is an ISO 4217 code such as `CHF`, in any letter case."""
    return len(text) == 3 and numbers.is_currency(text.upper())


def is_major_currency_code(text: str) -> bool:
    """Return whether `text` is the code of a currency that has a sign in English, as `USD` has and `PEN` has not."""
    return text.isupper() and is_currency_code(text) and numbers.get_currency_symbol(text, locale="en") != text


def is_currency_abbreviation(text: str) -> bool:
    """Return whether `text` is a local abbreviation such as `zł`, `kr` or `Rs.`."""
    return len(text) <= MAX_ABBREVIATION_LENGTH and _normalize_abbreviation(text) in _load_abbreviations()


def _normalize_abbreviation(text: str) -> str:
    """Remove a period. Letter case matters only up to two letters, as in the forint `Ft` and the foot `ft`."""
    text = text.removesuffix(".")
    return text.lower() if len(text) > 2 else text


@functools.cache
def _load_abbreviations() -> frozenset[str]:
    """Return the symbol of each territory's currencies in that territory's main language."""
    abbreviations = set()
    for territory in core.get_global("territory_currencies"):
        language, _, _ = core.get_global("likely_subtags").get(f"und_{territory}", "en").partition("_")
        for locale_name in filter(localedata.exists, (language, f"{language}_{territory}", f"en_{territory}")):
            symbols = _load_locale_symbols(locale_name)
            abbreviations |= {symbols.get(code, code) for code in numbers.get_territory_currencies(territory)}
    return frozenset(map(_normalize_abbreviation, abbreviations))


@functools.cache
def _load_locale_symbols(locale_name: str) -> dict[str, str]:
    """Return the currency symbols in one of babel's locale files. `localedata.load` would keep all of it in memory."""
    locale_data = pickle.loads(Path(localedata.resolve_locale_filename(locale_name)).read_bytes())
    return dict(locale_data.get("currency_symbols", {}))
