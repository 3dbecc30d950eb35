"""Copies to and from Azurite: formats, addresses, credentials and modes."""

import gzip
import io
import random
import subprocess
from datetime import date, timedelta
from decimal import Decimal
from urllib.parse import quote

import duckdb
import pyarrow as pa
import pyarrow.csv as pacsv
import pyarrow.parquet as pq
import pytest
from azure.storage.blob import ContentSettings

from support.azurite import ACCOUNT, KEY, OTHER_ACCOUNT, OTHER_KEY, Azurite
from support.proxy import Proxy

CSV = b"id,name\n1,a\n2,b\n"


@pytest.fixture
def small(tmp_path):
    (tmp_path / "small.csv").write_bytes(CSV)
    return "small.csv"


@pytest.fixture(scope="module")
def table():
    rows = range(150_000)
    words = random.Random(1)
    return pa.table(
        {
            "id": pa.array(rows, pa.int64()),
            "price": pa.array((Decimal(i) / 100 for i in rows), pa.decimal128(12, 2)),
            "day": [None if i % 7 == 0 else date(2020, 1, 1) + timedelta(i % 999) for i in rows],
            "note": [f'größe "{words.randbytes(40).hex()}",\nnext' for _ in rows],
        }
    )


def as_parquet(table, **options):
    output = io.BytesIO()
    pq.write_table(table, output, **options)
    return output.getvalue()


def as_csv(table):
    output = io.BytesIO()
    pacsv.write_csv(table, output)
    return output.getvalue()


def read_csv(content, schema):
    return pacsv.read_csv(
        pa.BufferReader(content),
        parse_options=pacsv.ParseOptions(newlines_in_values=True),
        convert_options=pacsv.ConvertOptions(column_types=schema),
    )


def read_parquet(container, name):
    return pq.read_table(pa.BufferReader(container.read(name)))


def content_type(container, name):
    return container.client.get_blob_client(name).get_blob_properties().content_settings.content_type


def test_csv_to_parquet_between_blobs(penstock, container, table, tmp_path):
    container.write("in.csv", as_csv(table))
    report = penstock.copy(container.url("in.csv"), container.url("out.parquet"))
    assert report["rowsCopied"] == len(table)
    assert read_parquet(container, "out.parquet").cast(table.schema) == table
    assert content_type(container, "out.parquet") == "application/vnd.apache.parquet"

    (tmp_path / "out.parquet").write_bytes(container.read("out.parquet"))
    assert pa.table(duckdb.read_parquet(str(tmp_path / "out.parquet"))).cast(table.schema) == table


def test_parquet_to_csv_between_blobs(penstock, container, table):
    container.write("in.parquet", as_parquet(table, row_group_size=40_000, data_page_size=8192))
    penstock.copy(container.url("in.parquet"), container.url("out.csv"))
    assert read_csv(container.read("out.csv"), table.schema) == table
    assert content_type(container, "out.csv") == "text/csv"


def test_wide_parquet_takes_few_requests(penstock, container, proxy, tmp_path):
    wide = pa.table({f"c{i}": range(i, i + 2000) for i in range(300)})
    container.write("in.parquet", as_parquet(wide))
    penstock.copy(container.url("in.parquet", proxy.port), "out.csv")
    assert read_csv((tmp_path / "out.csv").read_bytes(), wide.schema) == wide
    assert len(proxy.requests) < 15


@pytest.mark.parametrize("length", [0, 1, 21_000_003])
def test_a_file_keeps_its_bytes(penstock, container, tmp_path, length):
    content = random.Random(length).randbytes(length)
    (tmp_path / "in.bin").write_bytes(content)
    penstock.copy("in.bin", container.url("a.bin"))
    assert container.read("a.bin") == content
    penstock.copy(container.url("a.bin"), "out.bin")
    assert (tmp_path / "out.bin").read_bytes() == content


def test_content_encoding_is_not_undone(penstock, container, tmp_path):
    content = gzip.compress(CSV)
    container.client.upload_blob(
        "a.csv.gz", content, content_settings=ContentSettings(content_encoding="gzip")
    )
    penstock.copy(container.url("a.csv.gz"), "a.csv.gz")
    assert (tmp_path / "a.csv.gz").read_bytes() == content


def test_folder_target_is_created_appended_and_replaced(penstock, container, table, tmp_path):
    pq.write_table(table[:3000], tmp_path / "in.parquet")
    container.write("outside.parquet", b"kept")

    def copy_and_read(*options):
        penstock.copy("in.parquet", container.url("out/"), *options)
        return [read_parquet(container, name) for name in container.names() if name.startswith("out/")]

    assert copy_and_read("--file-rows", 1000) == [table[at : at + 1000] for at in (0, 1000, 2000)]
    assert "--mode" in penstock.refuse("in.parquet", container.url("out/"))
    assert sorted(map(len, copy_and_read("--mode", "append"))) == [1000, 1000, 1000, 3000]
    assert copy_and_read("--mode", "replace") == [table[:3000]]
    assert container.read("outside.parquet") == b"kept"


def test_container_root_is_a_folder(penstock, container, small):
    penstock.copy(small, container.url(""))
    assert penstock.run("copy", container.url(""), "-").stdout == CSV


@pytest.mark.parametrize(("pattern", "ids"), [("in/*.csv", "12"), ("in/b%3F.csv", "2"), ("in/*/*.csv", "3")])
def test_globs(penstock, container, pattern, ids):
    for number, name in enumerate(["in/a.csv", "in/b1.csv", "in/sub/c.csv", "inner.csv"], 1):
        container.write(name, f"id\n{number}\n".encode())
    container.client.upload_blob("in/folder.csv", b"", metadata={"hdi_isfolder": "true"})
    container.write("in/marker/", b"")
    assert penstock.run("copy", container.url(pattern), "-").stdout.decode().split() == ["id", *ids]


@pytest.mark.parametrize("form", ["url", "az"])
def test_awkward_names(penstock, azurite, container, small, form):
    folder = "a b+c%41#&=ö😀"
    env = {"AZURE_STORAGE_CONNECTION_STRING": azurite.connection_string()}

    def address(name):
        return container.url(quote(name, "/*")) if form == "url" else f"az://{container.name}/{name}"

    penstock.copy(small, address(f"{folder}/{folder}.csv"), env=env)
    assert container.names() == [f"{folder}/{folder}.csv"]
    assert penstock.run("copy", address(f"{folder}/*.csv"), "-", env=env).stdout == CSV


CONNECTION = "AZURE_STORAGE_CONNECTION_STRING"
WITH_KEY = {CONNECTION: "AccountName={account};AccountKey={key};BlobEndpoint={endpoint};"}
SIGN_INS = {
    "sas": ("{endpoint}/{container}/a.csv?{sas}", {}),
    "sas on localhost": ("http://localhost:{port}/{account}/{container}/a.csv?{sas}", {}),
    "key": ("{endpoint}/{container}/a.csv", WITH_KEY),
    "az": ("az://{container}/a.csv", WITH_KEY),
    "abfss": ("abfss://{container}@{account}.dfs.localhost/a.csv", WITH_KEY),
    "wasbs": ("wasbs://{container}@{account}.blob.localhost/a.csv", WITH_KEY),
    "dfs": ("https://{account}.dfs.localhost/{container}/a.csv", WITH_KEY),
    "sas in connection string": (
        "az://{container}/a.csv",
        {CONNECTION: "BlobEndpoint={endpoint};SharedAccessSignature={sas}"},
    ),
    "key in variable": (
        "{endpoint}/{container}/a.csv",
        {"AZURE_STORAGE_ACCOUNT": "{account}", "AZURE_STORAGE_KEY": "{key}"},
    ),
    "sas in variable": (
        "az://{container}/a.csv",
        {
            "AZURE_STORAGE_ACCOUNT_NAME": "{account}",
            "AZURE_STORAGE_SAS_TOKEN": "?{sas}",
            "AZURE_STORAGE_SERVICE_ENDPOINT": "{endpoint}",
        },
    ),
}


@pytest.mark.parametrize(("address", "env"), SIGN_INS.values(), ids=SIGN_INS)
def test_signing_in(penstock, azurite, small, address, env):
    container = azurite.create_container(account=OTHER_ACCOUNT)
    facts = {"account": OTHER_ACCOUNT, "key": OTHER_KEY, "port": azurite.port, "sas": container.sas()}
    facts |= {"endpoint": azurite.endpoint(account=OTHER_ACCOUNT), "container": container.name}
    env = {name: value.format(**facts) for name, value in env.items()}
    penstock.copy(small, address.format(**facts), env=env)
    assert container.read("a.csv") == CSV
    assert penstock.run("copy", address.format(**facts), "-", env=env).stdout == CSV


def test_anonymous_reading(penstock, container):
    container.write("a.csv", CSV)
    assert "Anonymous access was refused" in penstock.refuse(container.url("a.csv", sas=""), "-")
    container.client.set_container_access_policy({}, public_access="blob")
    assert penstock.run("copy", container.url("a.csv", sas=""), "-").stdout == CSV


def test_a_key_stays_with_its_endpoint(penstock, azurite, container, proxy):
    penstock.refuse(
        container.url("a.csv", proxy.port, sas=""), "-", env={CONNECTION: azurite.connection_string()}
    )
    assert {exchange.request.headers.get("authorization") for exchange in proxy.requests} == {None}


@pytest.mark.parametrize("permission", ["racwdl", "cw"])
def test_modes(penstock, container, small, permission):
    sas = container.sas(permission)
    penstock.copy(small, container.url("new.csv", sas=sas))
    assert container.read("new.csv") == CSV

    container.write("old.csv", b"old")
    assert "--mode replace" in penstock.refuse(small, container.url("old.csv", sas=sas))
    assert container.read("old.csv") == b"old"
    penstock.copy(small, container.url("old.csv", sas=sas), "--mode", "replace")
    assert container.read("old.csv") == CSV


def test_refusals_name_their_cause(penstock, azurite, container, small):
    def upload(sas):
        return penstock.refuse(small, container.url("a.csv", sas=sas))

    assert "The SAS expired at 2" in upload(container.sas(lifetime=timedelta(hours=-1)))
    assert "lacks the permission to write" in upload(container.sas("rl"))
    assert "The SAS was refused" in upload(azurite.create_container().sas())
    assert "permission to list" in penstock.refuse(container.url("*.csv", sas=container.sas("r")), "-")
    assert container.names() == []

    wrong_key = {CONNECTION: azurite.connection_string().replace(KEY, OTHER_KEY)}
    message = penstock.refuse(small, f"az://{container.name}/a.csv", env=wrong_key)
    assert "The account key was refused" in message
    assert OTHER_KEY not in message

    env = {CONNECTION: azurite.connection_string()}
    for arguments in [(small, "az://absent/a.csv"), ("az://absent/a.csv", "-"), ("az://absent/in/", "-")]:
        assert 'container "absent" does not exist' in penstock.refuse(*arguments, env=env)
    assert f"{ACCOUNT}/{container.name}/none.csv" in penstock.refuse(container.url("none.csv"), "-")


@pytest.mark.unsanitized  # ThreadSanitizer cannot see how GIO hands the handshake to a thread.
def test_tls_is_verified(penstock, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    content = random.Random(1).randbytes(20_000_000)
    (tmp_path / "in.bin").write_bytes(content)
    trusting = {"SSL_CERT_FILE": str(certificate)}

    with Azurite(certificate_and_key=(certificate, key)) as server:
        container = server.create_container()
        address = container.url("a.bin")
        assert "TLS certificate" in penstock.refuse("in.bin", address)
        assert "TLS certificate" in penstock.refuse(
            "in.bin", address.replace("127.0.0.1", "localhost"), env=trusting
        )
        penstock.copy("in.bin", address, env=trusting)
        assert container.read("a.bin") == content
        penstock.copy(address, "out.bin", env=trusting)
    assert (tmp_path / "out.bin").read_bytes() == content


def test_loopback_bypasses_the_http_proxy(penstock, azurite, container, small):
    with Proxy(azurite.port) as unused:
        penstock.copy(small, container.url("a.csv"), env={"http_proxy": f"http://127.0.0.1:{unused.port}"})
    assert unused.requests == []


@pytest.mark.parametrize(
    ("content", "n_rows"), [(b'a;b\r\n1;"x\ny"\r\n\r\n2;caf\xe9', 2), (b'a,b\n1,5" disk\n2,x\n', None)]
)
def test_rows_of_a_moved_file_are_counted_or_unknown(penstock, container, tmp_path, content, n_rows):
    (tmp_path / "in.csv").write_bytes(content)
    assert penstock.copy("in.csv", container.url("out.csv"))["rowsCopied"] == n_rows
    assert container.read("out.csv") == content


def test_folder_without_the_right_to_delete(penstock, container, tmp_path):
    (tmp_path / "in.csv").write_text("id\n1\n2\n3\n")
    target = container.url("out/", sas=container.sas("rcwl"))
    penstock.copy("in.csv", target, "--file-rows", 2)
    names = container.names()
    assert [read_parquet(container, name)["id"].to_pylist() for name in names] == [[1, 2], [3]]
    assert "delete (d)" in penstock.refuse("in.csv", target, "--mode", "replace")
    assert container.names() == names


def test_dry_run_tests_the_sas_and_publishes_nothing(penstock, container, small):
    def target(**options):
        return container.url("out.parquet", sas=container.sas(**options))

    route = penstock.copy(small, target(lifetime=timedelta(minutes=150)), "--dry-run")["route"]
    assert "The SAS expires at" in route
    assert "in 2 h " in route
    assert "write (w)" in penstock.refuse(small, target(permission="rl"), "--dry-run")
    assert "expired" in penstock.refuse(small, target(lifetime=timedelta(minutes=-1)), "--dry-run")
    assert container.names() == []
