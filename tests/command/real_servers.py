"""Real trace servers for tests and benchmarks, in a network namespace of their own.

tests/tools/install-servers.sh installs them. HotROD binds every address and all use fixed ports,
so nothing here starts outside `private_network`.
"""
import contextlib
import ctypes
import os
import pathlib
import shutil
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from typing import Callable, Iterator, Optional, Sequence

TOOLS = pathlib.Path(os.environ.get("SPANDIFF_TOOLS") or
                     pathlib.Path.home() / ".cache" / "spandiff-tools")
CLONE_NEWNET = 0x40000000
JAEGER = "http://127.0.0.1:16686"
JAEGER_ZIPKIN_INTAKE = "http://127.0.0.1:9411/api/v2/spans"
HOTROD = "http://127.0.0.1:8080"
SHARDS = ("http://127.0.0.1:8123", "http://127.0.0.1:8124")
CHDB = "http://127.0.0.1:8125"
Server = contextlib.AbstractContextManager[object]


class Unavailable(Exception):
    """This machine cannot run the server."""


def installed(name: str) -> pathlib.Path:
    if not (TOOLS / name / ".installed").exists():
        raise Unavailable(f"{name} is not installed: run tests/tools/install-servers.sh")
    return TOOLS / name


@contextlib.contextmanager
def private_network() -> Iterator[None]:
    """Moves this thread, and the programs it starts meanwhile, to a network with only loopback."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net", "rb") as original:
        if not shutil.which("ip") or libc.unshare(CLONE_NEWNET) != 0:
            raise Unavailable("a private network needs iproute2, and root or `unshare -r`")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            libc.setns(original.fileno(), CLONE_NEWNET)


def request(url: str, body: Optional[bytes] = None,
            headers: Optional[dict[str, str]] = None) -> bytes:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, body, headers or {}),
                         timeout=1800) as reply:
            return bytes(reply.read())
    except urllib.error.HTTPError as error:
        raise RuntimeError(f"{url}: {error.read().decode()}") from None


def sql(url: str, text: str) -> str:
    return request(url, text.encode(), {"Content-Type": "text/plain"}).decode()


def wait_until(ready: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 120
    while True:
        with contextlib.suppress(OSError, RuntimeError):
            if ready():
                return
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.05)


@contextlib.contextmanager
def running(command: Sequence[object], folder: pathlib.Path, url: str,
            **environment: str) -> Iterator[int]:
    """Gives the process id once the server answers at `url`."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen([str(word) for word in command], cwd=folder, stdout=log,
                                   stderr=log, env={"PATH": os.environ["PATH"], **environment})
    try:
        wait_until(lambda: process.poll() is not None or request(url), f"{url} does not answer")
        if process.poll() is not None:
            raise RuntimeError((folder / "log").read_text())
        yield process.pid
    finally:
        process.kill()
        process.wait()


JAEGER_PORTS = {
    "admin.http.host-port": 14269, "collector.grpc-server.host-port": 14250,
    "collector.http-server.host-port": 14268, "collector.zipkin.host-port": 9411,
    "http-server.host-port": 5778, "processor.jaeger-binary.server-host-port": 6832,
    "processor.jaeger-compact.server-host-port": 6831,
    "processor.zipkin-compact.server-host-port": 5775, "query.grpc-server.host-port": 16685,
    "query.http-server.host-port": 16686, "reporter.grpc.host-port": 14250}


def jaeger(folder: pathlib.Path) -> Server:
    return running([installed("jaeger") / "bin" / "jaeger-all-in-one", "--metrics-backend=none",
                    "--memory.max-traces=20000", "--collector.queue-size=100000",
                    *(f"--{flag}=127.0.0.1:{port}" for flag, port in JAEGER_PORTS.items())],
                   folder, f"{JAEGER}/api/services", JAEGER_DISABLED="true", GOMAXPROCS="1")


@contextlib.contextmanager
def hotrod(folder: pathlib.Path) -> Iterator[None]:
    with running([installed("jaeger") / "bin" / "example-hotrod", "all", "-D", "20ms"], folder,
                 HOTROD, JAEGER_AGENT_HOST="127.0.0.1", JAEGER_REPORTER_MAX_QUEUE_SIZE="10000",
                 GOMAXPROCS="1"):
        # Its services take a moment to find each other. This request asks not to be traced.
        wait_until(lambda: request(f"{HOTROD}/dispatch?customer=123",
                                   headers={"uber-trace-id": "1:1:0:0"}), "HotROD does not work")
        yield


SHARD_CONFIG = """<yandex>
  <logger><level>warning</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{http}</http_port><tcp_port>{tcp}</tcp_port>
  <path>./</path><tmp_path>./tmp/</tmp_path><mark_cache_size>100000000</mark_cache_size>
  <users_config>users.xml</users_config><default_profile>default</default_profile>
  <remote_servers><fleet>
    <shard><replica><host>127.0.0.1</host><port>9000</port></replica></shard>
    <shard><replica><host>127.0.0.1</host><port>9001</port></replica></shard>
  </fleet></remote_servers>
</yandex>"""
SHARD_USERS = """<yandex>
  <profiles>
    <default><max_threads>1</max_threads><max_memory_usage>3000000000</max_memory_usage>
      <background_pool_size>1</background_pool_size></default>
    <reading><profile>default</profile><readonly>1</readonly></reading>
  </profiles>
  <users>
    <default><password/><networks><ip>127.0.0.1</ip></networks>
      <profile>default</profile><quota>default</quota></default>
    <reader><password>open-sesame</password><networks><ip>127.0.0.1</ip></networks>
      <profile>reading</profile><quota>default</quota></reader>
  </users>
  <quotas><default/></quotas>
</yandex>"""
# ClickHouse 18 has neither Map nor DateTime64, so times are integers and attributes are left out.
REDUCED_COLUMNS = """Timestamp Int64, TraceId String, SpanId String, ParentSpanId String,
    SpanName String, SpanKind String, ServiceName String, Duration UInt64, StatusCode String"""


@contextlib.contextmanager
def clickhouse(folder: pathlib.Path) -> Iterator[list[int]]:
    """Two servers, which make up the cluster `fleet`. Gives their process ids."""
    root = installed("clickhouse")
    libraries = ":".join(str(path) for path in (root / "usr" / "lib").glob("*-linux-*"))
    with contextlib.ExitStack() as stack:
        pids = []
        for number, url in enumerate(SHARDS):
            home = folder / f"shard{number}"
            home.mkdir(parents=True, exist_ok=True)
            (home / "config.xml").write_text(
                SHARD_CONFIG.format(http=8123 + number, tcp=9000 + number))
            (home / "users.xml").write_text(SHARD_USERS)
            pids.append(stack.enter_context(running(
                [root / "usr" / "sbin" / "clickhouse-server", f"--config-file={home}/config.xml"],
                home, url, LD_LIBRARY_PATH=libraries)))
        yield pids


def create_sharded(name: str, key: str) -> None:
    """The table `name`, spread by `key` over a table `name`_local on each shard."""
    for url in SHARDS:
        sql(url, f"CREATE TABLE {name}_local ({REDUCED_COLUMNS}) ENGINE = MergeTree "
                 "ORDER BY (ServiceName, SpanName, Timestamp)")
    sql(SHARDS[0], f"CREATE TABLE {name} AS {name}_local "
                   f"ENGINE = Distributed(fleet, default, {name}_local, {key})")


def chdb(folder: pathlib.Path) -> Server:
    """The current ClickHouse engine, behind a few lines of HTTP. It alone is the cluster `own`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.xml").write_text(
        "<clickhouse><tcp_port>9002</tcp_port><remote_servers><own><shard><replica>"
        "<host>127.0.0.1</host><port>9002</port>"
        "</replica></shard></own></remote_servers></clickhouse>")
    modules = installed("chdb") / "node_modules"
    script = pathlib.Path(__file__).resolve().parents[1] / "tools" / "chdb-server.js"
    return running(["node", script, CHDB.rpartition(":")[2]], folder, CHDB, NODE_PATH=str(modules))


@contextlib.contextmanager
def started(*servers: Callable[[pathlib.Path], Server]) -> Iterator[None]:
    """Runs these of the servers above, in a private network and a temporary folder."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        stack.enter_context(private_network())
        for server in servers:
            stack.enter_context(server(pathlib.Path(folder) / server.__name__))
        yield
