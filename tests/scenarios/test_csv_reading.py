"""CSV as a source: its grammar, its types, and its faults."""

import csv
import datetime as dt
import gzip
import io
import random
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def read(penstock, tmp_path):
    """Copies CSV bytes to Parquet, and returns what PyArrow finds there."""

    def read(content, *options, name="in.csv", **keywords):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        report = penstock.copy(name, "out.parquet", "--mode", "replace", *options, **keywords)
        table = pq.read_table(tmp_path / "out.parquet")
        assert report["rowsRead"] == report["rowsCopied"] == table.num_rows
        return table

    return read


@pytest.fixture
def refuse(penstock, tmp_path):
    def refuse(content, *options):
        (tmp_path / "in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        message = penstock.refuse("in.csv", "out.parquet", *options)
        assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
        assert message.count("\n") == 1
        return message

    return refuse


def rows_of(table):
    return [list(row) for row in zip(*(column.to_pylist() for column in table.columns), strict=True)]


def numbered(n_rows, make):
    return "id,v\n" + "".join(f"{i},{make(i)}\n" for i in range(n_rows))


CLEAN = [[1, "a,b", "größe"], [2, 'say "hi"', None], [3, "two\nlines", ""]]
BODY = 'id,note,word\n1,"a,b",größe\n2,"say ""hi""",\n3,"two\nlines",""\n'
SEMICOLONS = 'id;note;word\n1;a,b;größe\n2;"say ""hi""";\n3;"two\nlines";""\n'


def with_line_ends(end):
    return BODY.replace("\n", end).replace(f"two{end}", "two\n")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        pytest.param(BODY, [], id="clean"),
        pytest.param(BODY[:-1], [], id="no-last-line-end"),
        pytest.param(with_line_ends("\r\n"), [], id="crlf"),
        pytest.param(with_line_ends("\r"), [], id="cr"),
        pytest.param("\n" + with_line_ends("\r\n\n"), [], id="blank-lines"),
        pytest.param(with_line_ends("\n \t\n"), [], id="lines-of-spaces"),
        pytest.param('The "best; report\n\n' + BODY, ["--skip-lines", 2], id="title"),
        pytest.param("\ufeff" + BODY, [], id="bom"),
        pytest.param(BODY.encode("utf-16"), [], id="utf-16"),
        pytest.param(BODY.encode("utf-16-be"), ["--encoding", "UTF-16BE"], id="utf-16-be"),
        pytest.param(BODY.encode("cp1252"), ["--encoding", "windows-1252"], id="windows-1252"),
        pytest.param(SEMICOLONS, [], id="semicolons"),
        pytest.param("sep=;\r\n" + SEMICOLONS, [], id="sep-line"),
        pytest.param(SEMICOLONS.replace(";", "\t"), [], id="tabs"),
        pytest.param(SEMICOLONS.replace(";", "~"), ["--separator", "~"], id="stated-separator"),
        pytest.param(BODY.replace('"say ""hi"""', 'say "hi"'), [], id="stray-quotes"),
        pytest.param(BODY.replace('""hi""', r"\"hi\""), ["--escape", "\\"], id="backslashes"),
        pytest.param(BODY.replace('",\n', '",NA\n').replace(',""\n', ",\n"), ["--null", "NA"], id="null"),
        pytest.param(
            "id,note,word\n1,'a,b',größe\n2,say \"hi\",\n3,'two\nlines',''\n", ["--quote", "'"], id="quote"
        ),
    ],
)
def test_spellings_of_one_table(read, content, options):
    table = read(content, *options)
    assert table.column_names == ["id", "note", "word"]
    assert rows_of(table) == CLEAN


@pytest.mark.parametrize(("extension", "codec"), [("gz", "gzip"), ("zst", "zstd"), ("lz4", "lz4")])
def test_compressed_files(read, extension, codec):
    text = numbered(100_000, lambda i: f"word {i % 7}").encode()
    middle = len(text) // 2
    frames = b"".join(pa.compress(half, codec, asbytes=True) for half in (text[:middle], text[middle:]))
    table = read(frames, name=f"IN.CSV.{extension.upper()}")
    assert rows_of(table) == [[i, f"word {i % 7}"] for i in range(100_000)]


def test_truncated_gzip_is_refused(penstock, tmp_path):
    (tmp_path / "in.csv.gz").write_bytes(gzip.compress(numbered(100_000, str).encode())[:-100])
    assert "in.csv.gz" in penstock.refuse("in.csv.gz", "out.parquet")
    assert not (tmp_path / "out.parquet").exists()


def test_without_header(read):
    assert read("1,a\n2,b\n", "--no-header").to_pydict() == {"column1": [1, 2], "column2": ["a", "b"]}


def test_header_alone_is_an_empty_table(read):
    assert read("a,b\n").to_pydict() == {"a": [], "b": []}


def test_null_and_its_look_alikes_stay_apart(read):
    expected = [None, "", " ", "NULL", "\\N"]
    assert read('v\n\n""\n \nNULL\n\\N\n')["v"].to_pylist() == expected
    assert read('v\n\\N\n\n \nNULL\n"\\N"\n', "--null", "\\N")["v"].to_pylist() == expected


def test_backslashes_and_nul_are_ordinary(read):
    content = "path,next\nD:\\new\\,1\n\\.,2\na\0b,3\n🚰,4\n"
    assert read(content)["path"].to_pylist() == ["D:\\new\\", "\\.", "a\0b", "🚰"]


def test_awkward_and_colliding_names(penstock, tmp_path):
    (tmp_path / "in.csv").write_text(
        'order,"net, gross","a""b]c",x.y,Qty,qty,id,id,id_2,\n' + "1," * 9 + "2\n"
    )
    report = penstock.copy("in.csv", "out.parquet")
    assert pq.ParquetFile(tmp_path / "out.parquet").schema_arrow.names == [
        *["order", "net, gross", 'a"b]c', "x.y", "Qty", "qty", "id", "id_3", "id_2", "column10"]
    ]
    assert len(report["notices"]) == 2
    assert '"id_3"' in report["notices"][0]


def test_types_are_inferred_without_loss(read, tmp_path):
    table = read(
        "code,price,n,huge,ratio,day,wall,instant,clock,flag,nothing\n"
        "007,12.50,-1,18446744073709551616,0.30000000000000004,0007-05-06,2025-03-30 02:30:00,"
        "2025-06-01 12:00:00+05:30,23:59:59.5,true,\n"
        "12,3,9223372036854775807,1,1e-300,9999-12-31,9999-12-31T23:59:59.999999,"
        "1970-01-01T00:00:00Z,00:00:00,FALSE,\n",
        env={"TZ": "Europe/Berlin"},
    )
    assert table.to_pydict() == {
        "code": ["007", "12"],
        "price": [Decimal("12.50"), Decimal("3.00")],
        "n": [-1, 2**63 - 1],
        "huge": [2**64, 1],
        "ratio": [0.30000000000000004, 1e-300],
        "day": [dt.date(7, 5, 6), dt.date.max],
        "wall": [dt.datetime(2025, 3, 30, 2, 30), dt.datetime.max],
        "instant": [dt.datetime(2025, 6, 1, 6, 30, tzinfo=dt.UTC), dt.datetime(1970, 1, 1, tzinfo=dt.UTC)],
        "clock": [dt.time(23, 59, 59, 500000), dt.time()],
        "flag": [True, False],
        "nothing": [None, None],
    }
    assert duckdb.sql(f"SELECT price::text FROM '{tmp_path}/out.parquet'").fetchall() == [
        ("12.50",),
        ("3.00",),
    ]


@pytest.mark.parametrize(
    ("usual", "late", "convert"),
    [
        ("5", "1.25", Decimal),
        ("5", "123456789012345678901234567890", Decimal),
        ("5", "007", str),
        ("5", "n/a", str),
        ("1e-05", "1E5", str),
        ("1.5", "-1234567890123456789012345678.0123456789", Decimal),
        ("1.5", "1e300", float),
        ("0.30000000000000004", "9007199254740993", Decimal),
        ("2024-02-29", "2023-02-29", str),
        ("", "17", lambda text: int(text) if text else None),
    ],
)
@pytest.mark.parametrize("route", ["file", "pipes"])
def test_late_value_widens_its_column(read, penstock, usual, late, convert, route):
    values = [late if i == 149_990 else usual for i in range(150_000)]
    content = numbered(len(values), values.__getitem__)
    if route == "file":
        table = read(content)
    else:
        result = penstock.run("copy", "-", "-", "--target-format", "parquet", stdin=content.encode())
        table = pq.read_table(io.BytesIO(result.stdout))
    assert table["id"].to_pylist() == list(range(len(values)))
    assert table["v"].to_pylist() == [convert(value) for value in values]


def test_stated_types_and_all_text(read):
    table = read("a,b,c\n007, 1.50,1\n", "--type", "a=int16", "--type", "b=decimal(4,1)")
    assert table.schema.types == [pa.int16(), pa.decimal128(4, 1), pa.int64()]
    assert rows_of(table) == [[7, Decimal("1.5"), 1]]
    assert rows_of(read("a,b\n1,2\n", "--all-text", "--type", "b=int8")) == [["1", 2]]


@pytest.mark.parametrize("jobs", [1, 2, 7])
def test_bad_value_names_its_line(refuse, jobs):
    def make(i):
        return '"1,5"' if i in (100_000, 140_000) else i

    message = refuse(numbered(150_000, make), "--type", "v=int32", "--jobs", jobs)
    assert 'in.csv, line 100002, column "v": "1,5" cannot be stored exactly as int32' in message


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"1,2,3\n", "more fields than the first"),
        (b"1\n", "only 1 of the 2 fields"),
        (b'1,"a"b\n', "closing quote"),
        (b"1,caf\xe9\n", "--encoding"),
        (b"1,\xed\xa0\xbd\n", "not UTF-8"),
        (b'1,"open\n', "never closed"),
    ],
)
def test_malformed_row_names_its_line(refuse, row, cause):
    message = refuse(b"id,v\n" + b'1,"two\nlines"\n' * 60_000 + row + b"2,x\n" * 60_000, "--jobs", 3)
    assert "in.csv, line 120002" in message
    assert cause in message


def test_lone_surrogate_in_utf_16_is_refused(refuse):
    assert "line 3 is not valid UTF-16" in refuse("v\na\n\ud83dx\n".encode("utf-16", "surrogatepass"))


@pytest.mark.parametrize("title", ["Report,,\n", "Report\n", "Report,today,,,\n", "Q1,,,Q2,,\n"])
def test_title_is_not_taken_for_the_header(refuse, title):
    assert "--skip-lines" in refuse(title + BODY)


def test_unused_columns_and_unnamed_indexes_are_not_a_title(read):
    assert rows_of(read("a,b,,,\n1,2,,,\n")) == [[1, 2, None, None, None]]
    assert rows_of(read(",,a\nx,y,1\n")) == [["x", "y", 1]]


def test_empty_file_is_refused(refuse):
    assert "in.csv: the file is empty" in refuse("")


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_quoted_rows_that_look_like_rows(read, jobs):
    """Parts start inside these values, where nothing nearby shows that they are quoted."""
    generator = random.Random(jobs)
    values = ["\r\n9,x" * generator.choice([1, 3, 150_000]) + '"' * generator.randrange(2) for _ in range(40)]
    buffer = io.StringIO()
    csv.writer(buffer).writerows([["id", "v"], *enumerate(values)])
    assert rows_of(read(buffer.getvalue(), "--jobs", jobs)) == [list(row) for row in enumerate(values)]


def test_large_values(read):
    values = ["x", "y" * 8001, 'z"\n' * 13_333_334]
    table = read(numbered(3, lambda i: '"' + values[i].replace('"', '""') + '"'))
    assert table["v"].to_pylist() == values
