"""The CSV that a table should become, worked out slowly and independently."""

import datetime
import math
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa

DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def spell_float(number):
    if not math.isfinite(number):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[str(number)]
    scientific = np.format_float_scientific(number, trim="-", exp_digits=1)
    is_plain = -6 <= int(scientific.partition("e")[2]) <= 20
    return np.format_float_positional(number, trim="0") if is_plain else scientific


def spell_ticks(ticks, kind):
    digits = DIGITS[kind.unit]
    seconds, fraction = divmod(ticks, 10**digits)
    text = str(datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds))
    text += f".{fraction:0{digits}}".rstrip("0") if fraction else ""
    return text[11:] if pa.types.is_time(kind) else text + ("+00" if kind.tz else "")


def spell_value(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    if isinstance(value, Decimal):
        return f"{value:f}"
    assert isinstance(value, int | str | datetime.date | uuid.UUID)
    return str(value)


def spell_column(column):
    kind = column.type

    def each(values, spell):
        return [None if value is None else spell(value) for value in values.to_pylist()]

    if pa.types.is_floating(kind):
        return each(column, lambda value: spell_float(np.float32(value) if kind.bit_width < 64 else value))
    if pa.types.is_time(kind) or pa.types.is_timestamp(kind):
        return each(column.cast(f"int{kind.bit_width}"), lambda ticks: spell_ticks(ticks, kind))
    return each(column, spell_value)


def quote(text):
    if text is None:
        return ""
    if text in ("", "\\.") or any(mark in text for mark in ',"\r\n'):
        return '"' + text.replace('"', '""') + '"'
    return text


def as_csv(table):
    rows = [table.column_names, *zip(*map(spell_column, table.columns), strict=True)]
    return "".join(",".join(map(quote, row)) + "\n" for row in rows).encode()
