"""Parquet that the binary writes, as PyArrow, DuckDB and Polars read it."""

import datetime
import math
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

CODECS = {"snappy": "SNAPPY", "lz4": "LZ4_RAW", "zstd": "ZSTD", "gzip": "GZIP", "none": "UNCOMPRESSED"}

# By Arrow type: the physical and converted type in the file, and what DuckDB makes of it.
TYPES = {
    pa.bool_(): ("BOOLEAN", None, "BOOLEAN"),
    pa.int8(): ("INT32", "INT_8", "TINYINT"),
    pa.int16(): ("INT32", "INT_16", "SMALLINT"),
    pa.int32(): ("INT32", "INT_32", "INTEGER"),
    pa.int64(): ("INT64", "INT_64", "BIGINT"),
    pa.uint8(): ("INT32", "UINT_8", "UTINYINT"),
    pa.uint16(): ("INT32", "UINT_16", "USMALLINT"),
    pa.uint32(): ("INT32", "UINT_32", "UINTEGER"),
    pa.uint64(): ("INT64", "UINT_64", "UBIGINT"),
    pa.float32(): ("FLOAT", None, "FLOAT"),
    pa.float64(): ("DOUBLE", None, "DOUBLE"),
    pa.decimal128(9, 2): ("INT32", "DECIMAL", "DECIMAL(9,2)"),
    pa.decimal128(10, 0): ("INT64", "DECIMAL", "DECIMAL(10,0)"),
    pa.decimal128(18, 18): ("INT64", "DECIMAL", "DECIMAL(18,18)"),
    pa.decimal128(19, 4): ("FIXED_LEN_BYTE_ARRAY", "DECIMAL", "DECIMAL(19,4)"),
    pa.decimal128(38, 10): ("FIXED_LEN_BYTE_ARRAY", "DECIMAL", "DECIMAL(38,10)"),
    pa.string(): ("BYTE_ARRAY", "UTF8", "VARCHAR"),
    pa.binary(): ("BYTE_ARRAY", None, "BLOB"),
    pa.date32(): ("INT32", "DATE", "DATE"),
    pa.time32("ms"): ("INT32", "TIME_MILLIS", "TIME"),
    pa.time64("us"): ("INT64", "TIME_MICROS", "TIME"),
    pa.time64("ns"): ("INT64", None, "TIME_NS"),
    pa.timestamp("ms"): ("INT64", "TIMESTAMP_MILLIS", "TIMESTAMP"),
    pa.timestamp("us"): ("INT64", "TIMESTAMP_MICROS", "TIMESTAMP"),
    pa.timestamp("ns"): ("INT64", None, "TIMESTAMP_NS"),
    pa.timestamp("ms", "UTC"): ("INT64", "TIMESTAMP_MILLIS", "TIMESTAMP WITH TIME ZONE"),
    pa.timestamp("us", "UTC"): ("INT64", "TIMESTAMP_MICROS", "TIMESTAMP WITH TIME ZONE"),
}
TYPE_LIST = [*TYPES.items(), (pa.uuid(), ("FIXED_LEN_BYTE_ARRAY", None, "UUID"))]
UNITS_PER_DAY = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


def integers(random, low, high, n, dtype):
    """Both ends of the range come first."""
    rest = random.integers(low, high, n, dtype, endpoint=True)
    return np.concatenate([np.array([low, high], dtype), rest])[:n]


def make_values(random, kind, n):
    """Random values from the type's whole range."""
    if kind == pa.uuid():
        return pa.array([random.bytes(16) for _ in range(n)], kind)
    if pa.types.is_boolean(kind):
        return pa.array(random.random(n) < 0.5)
    if pa.types.is_integer(kind):
        limits = np.iinfo(str(kind))
        return pa.array(integers(random, limits.min, limits.max, n, limits.dtype))
    if pa.types.is_floating(kind):
        special = [-0.0, 0.0, math.inf, -math.inf, math.nan][: random.integers(6)]
        return pa.array(np.concatenate([special, random.normal(size=n)])[:n]).cast(kind)
    if pa.types.is_decimal(kind):
        most = 10**kind.precision - 1
        units = [
            -most,
            most,
            *(int.from_bytes(random.bytes(17), "big") % (2 * most) - most for _ in range(n)),
        ]
        return pa.array([Decimal(f"{unit}e-{kind.scale}") for unit in units[:n]], kind)
    if pa.types.is_date(kind):
        return pa.array(integers(random, -719_162, 2_932_896, n, np.int32), kind)
    if pa.types.is_time(kind):
        return pa.array(integers(random, 0, UNITS_PER_DAY[kind.unit] - 1, n, f"int{kind.bit_width}"), kind)
    if pa.types.is_timestamp(kind):
        most = UNITS_PER_DAY[kind.unit] * 100_000
        return pa.array(integers(random, -most, most, n, np.int64), kind)
    lengths = random.integers(random.choice([3, 9, 30, 120]), size=n)
    if pa.types.is_binary(kind):
        return pa.array([random.bytes(length) for length in lengths], kind)
    letters = "".join("ab \0é€🚰"[i] for i in random.integers(7, size=n + 120))
    return pa.array([letters[i : i + length] for i, length in enumerate(lengths)], kind)


def make_column(random, kind, n_rows):
    """Any number of distinct values, in any order, with any share of NULLs."""
    n_distinct = min(n_rows, random.choice([1, 2, 50, 3_000, 9_000]))
    picks = random.integers(n_distinct, size=n_rows)
    match random.integers(4):
        case 0:
            picks.sort()
        case 1:
            picks[: n_rows * 2 // 3] %= 3
    is_null = random.random(n_rows) < random.choice([0, 0, 0.001, 0.3, 0.995, 1])
    if random.random() < 0.3:
        is_null.sort()
    return make_values(random, kind, n_distinct).take(pa.array(picks, mask=is_null))


def storage(column):
    column = column.combine_chunks()
    return column.storage if column.type == pa.uuid() else column


def assert_same_values(found, expected):
    """Floats are compared by their bits."""
    assert found.column_names == expected.column_names
    for name, ours, theirs in zip(expected.column_names, expected.columns, found.columns, strict=True):
        ours, theirs = storage(ours), storage(theirs)
        theirs = theirs.cast(ours.type)
        if pa.types.is_floating(ours.type):
            ours, theirs = (column.view(f"int{ours.type.bit_width}") for column in (ours, theirs))
        assert theirs.equals(ours), name


def assert_statistics(path):
    file = pq.ParquetFile(path)
    for number in range(file.num_row_groups):
        for index, column in enumerate(file.read_row_group(number).columns):
            statistics = file.metadata.row_group(number).column(index).statistics
            values = storage(column).drop_null()
            assert statistics.null_count == column.null_count
            has_nan = pa.types.is_floating(values.type) and pc.any(pc.is_nan(values)).as_py()
            assert statistics.has_min_max == (len(values) > 0 and not has_nan)
            if statistics.has_min_max:
                assert_bounds(statistics, values)


def assert_bounds(statistics, values):
    if pa.types.is_temporal(values.type):
        values = values.view(f"int{values.type.bit_width}")
        low, high = statistics.min_raw, statistics.max_raw
    else:
        low, high = statistics.min, statistics.max
    least, greatest = pc.min_max(values).as_py().values()
    for bound, value, is_outside in (low, least, low < least), (high, greatest, high > greatest):
        is_long = isinstance(value, str | bytes) and len(pa.scalar(value).as_buffer()) > 64
        assert is_outside if is_long else bound == value


def assert_all_read(path, expected):
    found = pq.read_table(path)
    assert found.schema == expected.schema
    assert_same_values(found, expected)
    with duckdb.connect(config={"arrow_lossless_conversion": pa.uuid() in expected.schema.types}) as database:
        relation = database.read_parquet(str(path))
        booleans = [field.name for field in expected.schema if field.type == pa.bool_()]
        table = relation.to_arrow_table()
        for name in booleans:
            table = table.set_column(
                table.column_names.index(name), name, pa.array(table[name].to_pylist(), pa.bool_())
            )
        assert_same_values(table, expected)
    assert_same_values(pl.read_parquet(path).to_arrow(), expected)
    assert_statistics(path)


def rewrite(penstock, table, *options, env=None, **source_options):
    """Copies the table from a file of PyArrow's, and checks the result with every reader."""
    source, target = penstock.folder / "source.parquet", penstock.folder / "target.parquet"
    pq.write_table(table, source, **source_options)
    penstock.copy(source, target, "--mode", "replace", *options, env=env)
    assert pq.read_metadata(target).created_by.startswith("penstock")
    assert_all_read(target, table)
    return target


@pytest.mark.parametrize("codec", CODECS)
def test_every_type_under_every_codec(penstock, codec):
    random = np.random.default_rng(1)
    fields, columns = [], []
    for kind, _ in TYPE_LIST:
        values = make_values(random, kind, 2_500)
        repeated = values.take(pa.array(random.integers(40, size=2_500), mask=random.random(2_500) < 0.2))
        fields += [pa.field(f"plain {kind}", kind, nullable=False), pa.field(f"repeated {kind}", kind)]
        columns += [values, repeated]

    target = rewrite(penstock, pa.table(columns, pa.schema(fields)), "--compression", codec)

    stored = duckdb.sql(f"select type, converted_type from parquet_schema('{target}')").fetchall()[1:]
    seen = duckdb.read_parquet(str(target)).types
    assert [(*pair, str(kind)) for pair, kind in zip(stored, seen, strict=True)] == [
        facts for _, facts in TYPE_LIST for _ in range(2)
    ]
    chunks = duckdb.sql(
        f"select distinct compression, unnest(split(encodings, ', ')) from parquet_metadata('{target}')"
    )
    assert set(chunks.fetchall()) == {(CODECS[codec], name) for name in ("PLAIN", "RLE", "RLE_DICTIONARY")}


@pytest.mark.parametrize("seed", range(24))
def test_random_tables(penstock, seed):
    random = np.random.default_rng(seed)
    n_rows = int(random.choice([1, 7, 65, 1_025, 20_000, 90_000, 300_000]))
    kinds = [TYPE_LIST[i][0] for i in random.integers(len(TYPE_LIST), size=random.integers(1, 9))]
    columns = [make_column(random, kind, n_rows) for kind in kinds]
    schema = pa.schema(
        pa.field(f"c{i}", column.type, nullable=column.null_count > 0 or random.random() < 0.5)
        for i, column in enumerate(columns)
    )
    rewrite(
        penstock,
        pa.table(columns, schema),
        *("--compression", random.choice(list(CODECS)), "--jobs", random.integers(1, 5)),
        env={"PENSTOCK_ISA": "baseline"} if seed % 3 == 0 else None,
        use_dictionary=bool(random.integers(2)),
        row_group_size=int(random.choice([999, 50_000, 10**6])),
    )


def test_types_declared_for_csv(penstock, tmp_path):
    digits = "-1234567890123456789012345678.0123456789"
    columns = {
        "decimal(38,10)": (digits, Decimal(digits)),
        "uint64": ("18446744073709551615", 2**64 - 1),
        "date": ("0007-05-06", datetime.date(7, 5, 6)),
        "timestamp": ("2025-03-30 02:30:00", datetime.datetime(2025, 3, 30, 2, 30)),
        "timestamptz": (
            "2025-06-01 12:00:00+05:30",
            datetime.datetime(2025, 6, 1, 6, 30, tzinfo=datetime.UTC),
        ),
        "uuid": ("00112233-4455-6677-8899-aabbccddeeff", uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")),
        "text": ("a\0b", "a\0b"),
    }
    names = [f"c{i}" for i in range(len(columns))]
    lines = [names, [text for text, _ in columns.values()], [""] * len(names)]
    (tmp_path / "in.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    options = [f"--type={name}={kind}" for name, kind in zip(names, columns, strict=True)]

    penstock.copy("in.csv", "out.parquet", *options, env={"TZ": "Europe/Berlin"})

    table = pq.read_table(tmp_path / "out.parquet")
    assert [column.to_pylist() for column in table.columns] == [
        [value, None] for _, value in columns.values()
    ]
    assert_all_read(tmp_path / "out.parquet", table)


def test_json_is_text_to_every_reader(penstock, tmp_path):
    documents = pa.array(['{"b": 1.50, "a": "é"}', None, "null"])
    pq.write_table(pa.table({"document": documents.cast(pa.json_())}), tmp_path / "in.parquet")

    penstock.copy("in.parquet", "out.parquet", "--compression", "zstd")

    assert_all_read(tmp_path / "out.parquet", pa.table({"document": documents}))
    assert pl.read_parquet_schema(tmp_path / "out.parquet") == {"document": pl.String}


def test_end_of_day_is_refused_until_it_is_text(penstock, tmp_path):
    (tmp_path / "in.csv").write_text("id,closes\n1,23:59:59.999999\n2,24:00:00\n")

    message = penstock.refuse("in.csv", "out.parquet", "--type", "closes=time")

    assert 'column "closes"' in message
    assert "line 3" in message or "row 2" in message
    assert "--type closes=text" in message
    assert not (tmp_path / "out.parquet").exists()
    penstock.copy("in.csv", "out.parquet", "--type", "closes=text")
    assert pq.read_table(tmp_path / "out.parquet")["closes"][1].as_py() == "24:00:00"


@pytest.mark.parametrize("n_rows", [0, 1, 70_000])
def test_tables_without_values(penstock, n_rows):
    rewrite(penstock, pa.table({str(kind): pa.nulls(n_rows, kind) for kind, _ in TYPE_LIST}))


def test_look_alikes_and_awkward_names(penstock):
    values = pa.array([None, "", " ", "NULL", "\\N", "a\0b", "a", "a\0"] * 20)
    rewrite(
        penstock, pa.table(dict.fromkeys(["order", "net, gross", 'a"b]c', "größe", "x.y", "n" * 900], values))
    )


@pytest.mark.parametrize("codec", ["snappy", "zstd"])
def test_large_values(penstock, codec):
    noise = np.random.default_rng(0).bytes(100_000).hex()
    values = ["a", noise[:8_001], None, noise * 200, None, "b", noise[:65_536], noise * 200 + "!"]
    rewrite(penstock, pa.table({"id": range(len(values)), "body": values}), "--compression", codec)


def test_thousands_of_columns(penstock):
    rows = np.arange(300)
    rewrite(
        penstock, pa.table({f"c{i}": rows * i % (i + 1) if i % 2 else rows.astype(str) for i in range(2_100)})
    )


def patterns(n_rows):
    """Columns on which a quick judgement of the dictionary goes wrong."""
    random = np.random.default_rng(2)
    rows = np.arange(n_rows)
    is_late = rows > n_rows // 3
    return {
        "unique": rows,
        "sorted_in_threes": rows // 3,
        "sorted_in_tens": rows // 10,
        "long_cycle": rows % 20_000,
        "short_cycle_of_text": (rows % 3_000).astype(str),
        "few_far_apart": random.integers(9_000, size=n_rows) * 10**12,
        "grows_late": np.where(is_late, rows * 77, rows % 7),
        "text_grows_late": pa.array(np.where(is_late, rows, rows % 7).astype(str), mask=rows % 5 == 0),
        "mostly_null": pa.array(rows, mask=random.random(n_rows) < 0.99),
        "noise": random.normal(size=n_rows),
        "noise_then_order": np.where(is_late, rows // 2, random.normal(size=n_rows)),
    }


@pytest.mark.parametrize("use_dictionary", [False, True])
def test_awkward_patterns_stay_as_small_as_duckdb_makes_them(penstock, tmp_path, use_dictionary):
    table = pa.table(patterns(360_000))
    target = rewrite(penstock, table, use_dictionary=use_dictionary)
    duckdb.from_arrow(table).write_parquet(str(tmp_path / "peer.parquet"), compression="snappy")

    query = "select path_in_schema, sum(total_compressed_size) from parquet_metadata('{}') group by all"
    ours, theirs = (
        dict(duckdb.sql(query.format(path)).fetchall()) for path in (target, tmp_path / "peer.parquet")
    )
    assert {name: size / theirs[name] for name, size in ours.items() if size > 1.1 * theirs[name]} == {}


def test_dictionary_that_fills_up_while_it_pays(penstock):
    """The second column passes the limit on a dictionary's bytes, if its row group is large enough."""
    keys = np.random.default_rng(3).integers(np.arange(1, 200_001) * 0.7 + 1)
    long = pc.binary_join_element_wise(pa.array((np.arange(200_000) // 6).astype(str)), "x" * 600, "")
    rewrite(penstock, pa.table({"key": keys, "long": long}), "--memory", "1G")


def test_filters_that_skip_row_groups_lose_no_rows(penstock):
    n_rows = 600_000
    rows = np.arange(n_rows)
    centred = rows - n_rows // 2
    digits = pc.utf8_lpad(pa.array(rows // 1_000).cast(pa.string()), 3, "0")
    table = pa.table(
        {
            "signed": centred,
            "unsigned": rows.astype(np.uint32) * 7_000,
            "float": np.where(rows == 5, math.nan, centred / 4),
            "decimal": pa.array(centred).cast(pa.decimal128(30, 2)),
            "text": pc.binary_join_element_wise(pc.if_else(centred < 0, "z", "é"), digits, ""),
            "long": pc.binary_join_element_wise("€" * 21, digits, "🚰", ""),
        }
    )
    target = rewrite(penstock, table)
    assert pq.read_metadata(target).num_row_groups > 1

    frame = pl.from_arrow(table)
    for name in table.column_names:
        for row in 0, n_rows // 2, n_rows - 1:
            value = table[name][row]
            assert (
                pq.read_table(target, columns=[name], filters=pc.field(name) == value).num_rows
                == pc.sum(pc.equal(table[name], value)).as_py()
            )
            # These two sort NaN above every number.
            condition = pl.col(name) >= value.as_py()
            expected = frame.filter(condition).height
            assert pl.scan_parquet(target).filter(condition).select(pl.len()).collect().item() == expected
            query = f'select count(*) from read_parquet(?) where "{name}" >= ?'
            assert duckdb.execute(query, [str(target), value.as_py()]).fetchone() == (expected,)
