"""Access logs, slow logs and load tests. The files named after a server were written by it."""
import csv
import io
import json
import random
from xml.etree import ElementTree

import pytest

from conftest import DATA
from span_files import otlp_lines, requests

LOGS = DATA / "requests"
COMBINED = '192.0.2.1 - - [14/Nov/2023:22:13:20 +0000] "GET /cart HTTP/1.1" 200 900 "-" "curl/8.0"'
STAMP_NS = 1_700_000_000 * 10**9
MS = 10**6


@pytest.fixture
def read(spandiff):
    """The report on a file or some text, with (name, ms) pairs under "times"."""
    def run(source, *flags):
        path, stdin = ("-", source.encode()) if isinstance(source, str) else (source, b"")
        report = spandiff.json("spans", path, "--attributes", *flags, stdin=stdin)
        spans = report["spans"]
        return {**report, **{span["name"]: span for span in spans},
                "times": [(span["name"], span["duration_ns"] / MS) for span in spans],
                "warned": "\n".join(report["warnings"])}
    return run


def upstreams(report, name):
    trace = report[name]["trace_id"]
    return [s for s in report["spans"] if s["trace_id"] == trace and s["name"] == "upstream"]


NGINX_CUSTOM = ("log_format custom '$msec|$host|$request_method|$request_uri|$status|'\n"
                "  '$upstream_addr|$upstream_response_time|$request_time|$http_x_tenant';")
APACHE_CUSTOM = "%{%Y-%m-%d %H:%M:%S}t.%{msec_frac}t %a %m %U%q %>s %{ms}T %{X-Tenant}i"
HAPROXY = ('log-format "%ci:%cp [%tr] %ft %b/%s %TR/%Tw/%Tc/%Tr/%Ta %ST %B %CC %CS %tsc '
           '%ac/%fc/%bc/%sc/%rc %sq/%bq %hr %hs %{+Q}r"')


@pytest.mark.parametrize("file, layout, count, pay_ms, upstream_ms", [
    ("nginx-tail.log", None, 7, 80, [80]),
    ("nginx-keyed.log", None, 7, 80, [80]),
    ("nginx-ingress.log", None, 7, 80, [80]),
    ("nginx-json.log", None, 7, 80, [80]),
    ("nginx-custom.log", NGINX_CUSTOM, 7, 80, [80]),
    ("apache-d.log", None, 7, 82.695, []),
    ("apache-vhost.log", None, 7, 82.695, []),
    ("apache-custom.log", APACHE_CUSTOM, 7, 82, []),
    ("haproxy.log", None, 7, 81, [81]),
    ("haproxy.log", HAPROXY, 7, 81, [81]),
    ("caddy.log", None, 6, 80.863651, []),
    ("uwsgi.log", None, 6, 85, []),
])
def test_servers_own_logs(read, file, layout, count, pay_ms, upstream_ms):
    report = read(LOGS / file, *(["--access-format", layout] if layout else []))
    roots = [span for span in report["spans"] if not span["parent_id"]]
    assert len(roots) == count
    assert [span["name"] for span in roots if span["error"]] == ["GET /fail"]
    pay = report["GET /pay"]
    assert pay["duration_ns"] == round(pay_ms * MS)
    assert abs(int(pay["start"]) / 1e9 - 1798545880) < 2
    assert [span["duration_ns"] / MS for span in upstreams(report, "GET /pay")] == upstream_ms
    assert pay["attributes"].items() >= {"url.path": "/pay", "http.request.method": "GET",
                                         "http.response.status_code": "200"}.items()
    assert file == "nginx-custom.log" or pay["attributes"]["client.address"] == "127.0.0.1"


@pytest.mark.parametrize("file", ["nginx-keyed.log", "nginx-ingress.log", "nginx-json.log"])
def test_each_server_that_was_tried_is_a_span(read, file):
    report = read(LOGS / file)
    assert [(s["attributes"]["server.address"], s["duration_ns"] / MS)
            for s in upstreams(report, "GET /fail")] == [("127.0.0.1:28401", 6),
                                                         ("127.0.0.1:28403", 3)]
    assert not upstreams(report, "GET /ping")


def test_traefik_names_its_server(read):
    report = read(COMBINED + ' 7 "web@docker" "http://10.0.0.2:80" 120ms\n')
    assert report["GET /cart"]["attributes"]["server.address"] == "http://10.0.0.2:80"


def test_nginx_notes_the_end_and_apache_the_start(read):
    assert int(read(COMBINED + " 0.250\n")["GET /cart"]["start"]) == STAMP_NS - 250 * MS
    apache = read(COMBINED + " 250000\n")
    assert int(apache["GET /cart"]["start"]) == STAMP_NS
    assert "microseconds" in apache["warned"]


ENVOY = '[2023-11-14T22:13:20.000Z] "GET /cart HTTP/2" '
ENVOY_END = ' "-" "curl" "id" "shop" "10.0.0.2:80"'


@pytest.mark.parametrize("text, layout, expected", [
    (COMBINED + " 0.090 0.120", None, [120, 90]),
    (COMBINED + ' 7 "web@docker" "http://10.0.0.2" 120ms', None, [120]),
    ("Nov  9 22:13:20 web1 nginx: " + COMBINED + " 0.120", None, [120]),
    (ENVOY + "200 - 0 9 120 90" + ENVOY_END, None, [120, 90]),
    (ENVOY + "504 UT 0 9 120 -" + ENVOY_END, None, [120, 120]),
    (ENVOY + '200 - via_upstream - "-" 0 9 120 90' + ENVOY_END + " in|80|| a:1 b:2 c:3 - default",
     None, [120, 90]),
    (json.dumps({"start_time": "2023-11-14T22:13:20.000Z", "method": "GET", "path": "/cart",
                 "response_code": 200, "duration": 120, "upstream_service_time": "90"}),
     None, [120, 90]),
    (json.dumps({"StartUTC": "2023-11-14T22:13:20Z", "RequestMethod": "GET", "RequestPath": "/cart",
                 "DownstreamStatus": 200, "Duration": 120 * MS, "OriginDuration": 90 * MS}),
     None, [120, 90]),
    ("#Fields: date time cs-method cs-uri-stem time-taken\n2023-11-14 22:13:20 GET /cart 120",
     None, [120]),
    ("#Fields: date time cs-method cs-uri-stem time-taken\n2023-11-14\t22:13:20\tGET\t/cart\t0.120",
     None, [120]),
    (COMBINED + " 120", r'LogFormat "%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" '
                        r'\"%{User-Agent}i\" %{ms}T" timed', [120]),
    (COMBINED + " 120", '%(h)s %(l)s %(u)s %(t)s "%(r)s" %(s)s %(b)s "%(f)s" "%(a)s" %(M)s', [120]),
    ("1700000000 GET /cart HTTP/1.1 200 took 0.120", "$msec $request $status took $request_time",
     [120]),
    ("1700000000 GET https://shop/cart?a 0.120",
     "$msec $request_method $scheme://$host$uri$is_args$args $request_time", [120]),
    ("2023-11-14T22:13:20.000Z GET /cart 120",
     "%START_TIME% %REQ(:METHOD)% %REQ(X-ENVOY-ORIGINAL-PATH?:PATH)% %DURATION%\\n", [120]),
])
def test_layouts(read, text, layout, expected):
    report = read(text + "\n", *(["--access-format", layout] if layout else []))
    assert report["times"] == list(zip(["GET /cart", "upstream"], expected))
    assert abs(int(report["GET /cart"]["start"]) - STAMP_NS) <= 120 * MS


def json_line(members):
    return '{"time":"2023-11-14T22:13:20Z","method":"GET","url":"/cart","status":200,%s}' % members


@pytest.mark.parametrize("text, expected, guessed", [
    (json_line('"responsetime":0.120,"upstreamtime":"0.090"'), [120, 90], None),
    (json_line('"responseTime":0.120,"body_bytes_sent":9'), [120], None),
    (json_line('"responseTime":120,"level":30'), [120], None),
    (json_line('"responseTime":120'), [120], "for milliseconds"),
    (json_line('"response_time":0.120'), [120], "for seconds"),
    (json_line('"request_time":0.12,"time_taken":7'), [120], None),
    (json_line('"request_time":0') + "\n" + json_line('"request_time":0'), [0, 0], None),
    (json_line('"request_time":7,"duration_us":120000'), [120], None),
    ('{"time":"[14/Nov/2023:22:13:20 +0000]","url":"/","status":"200","duration_us":"120000"}',
     [120], None),
    ('{"start_time":"2023-11-14T22:13:20Z","x-envoy-origin-path":"/","response_code":200,'
     '"response_flags":"-","duration":120}', [120], None),
    ('2023/11/14 22:13:20.120\tINFO\thttp.log.access\thandled request\t'
     '{"request": {"uri": "/"}, "duration": 0.12, "status": 200}', [120], None),
    (COMBINED + " request_time=120000", [120], "microseconds"),
    (COMBINED + " time_taken=0.120", [120], None),
    # nginx's coarse clock makes the upstream's time the greater in sum
    (f"{COMBINED} 0.120 0.124\n{COMBINED} 0.091 0.088", [120, 120, 91, 88], None),
])
def test_the_unit_of_a_duration_is_not_taken_from_its_label_alone(read, text, expected, guessed):
    report = read(text + "\n")
    assert sorted(ms for _, ms in report["times"]) == sorted(expected)
    assert guessed in report["warned"] if guessed else not report["warned"]


def test_a_json_log_may_be_given_its_format(read):
    layout = json_line('"request_time":%D').replace("2023-11-14T22:13:20Z", "%{%FT%TZ}t")
    report = read(json_line('"request_time":120000') + "\n", "--access-format",
                  layout.replace("GET", "%m").replace("/cart", "%U"))
    assert report["times"] == [("GET /cart", 120)]


def test_iis_may_change_its_fields_and_writes_utc(spandiff):
    text = ((LOGS / "w3c.log").read_text() + "#Fields: time-taken date time cs-uri-stem\n"
            "7 2023-11-14 22:13:30 /pay\n")
    spans = spandiff.json("spans", "-", stdin=text.encode(), env={"TZ": "EST5"})["spans"]
    assert [span["duration_ns"] / MS for span in spans] == [120] * 4 + [7]
    assert int(spans[0]["start"]) == STAMP_NS - 120 * MS


@pytest.mark.parametrize("text, advice", [
    (COMBINED, "$request_time"),
    (COMBINED + " 431 1200", "$request_time"),
    (COMBINED + " 12", "--access-format"),
    ('{"time":1700000000,"path":"/","status":200,"duration":12}', "--access-format"),
    (json_line('"request_time":"120000"'), "--access-format"),
    (json_line('"time_taken":"120000"'), "--access-format"),
    ("1700000000|GET|/|7\n1700000001|GET|/|8", "--access-format"),
    ("2023-11-14 22:13:20 UTC [7] LOG:  checkpoint starting", "log_min_duration_statement"),
])
def test_a_log_without_durations_says_what_to_change(spandiff, text, advice):
    assert advice in spandiff("spans", "-", stdin=f"{text}\n".encode(), status=2).stderr


@pytest.mark.parametrize("layout, cause", [
    ("$time_local $request", "no duration"), ("$request $request_time", "no time"),
    ("$status$request_time", "nothing parts $request_time"), ("combined", "no fields"),
    ("$msec|$request|$request_time", "line 1"),
])
def test_a_format_that_cannot_serve_is_refused(spandiff, layout, cause):
    assert cause in spandiff("spans", LOGS / "nginx-tail.log", "--access-format", layout,
                             status=2).stderr


def test_a_bad_line_costs_only_itself(read):
    report = read(f"{COMBINED} 0.120\n{COMBINED[:50]}\n{COMBINED} 0.120\n")
    assert report["times"] == [("GET /cart", 120)] * 2
    assert "1 record, the first at line 2" in report["warned"]


def test_secrets_are_not_kept(spandiff):
    line = {"time": 1700000000, "url": "http://me:hush@shop/", "status": 200, "duration_ms": 1,
            "http_cookie": "hush", "request": {"headers": {"Authorization": ["hush"]}}}
    shown = spandiff("spans", "-", "--attributes", "--format=json", stdin=json.dumps(line).encode())
    assert '"shop"' in shown.stdout and "hush" not in shown.stdout


def test_beside_traces_an_access_log_is_only_a_log(spandiff, tmp_path):
    (tmp_path / "access.log").write_bytes((LOGS / "nginx-tail.log").read_bytes())
    (tmp_path / "haproxy.log").write_bytes((LOGS / "haproxy.log").read_bytes())
    assert spandiff.json("info", tmp_path)["requests"] == 14
    (tmp_path / "spans.json").write_bytes(otlp_lines(requests(3)))
    assert spandiff.json("info", tmp_path)["requests"] == 3
    assert spandiff.json("logs", tmp_path)["records"] == 14


@pytest.mark.parametrize("command, file", [("profile", "w3c.log"), ("counters", "jmeter.jtl"),
                                           ("counters", "k6.csv")])
def test_no_other_reader_takes_them(spandiff, command, file):
    assert f"{file}: holds " in spandiff(command, LOGS / file, status=2).stderr


def test_the_slower_routes_upstream_is_the_first_cause(spandiff, tmp_path):
    rng = random.Random(1)
    for name, extra in ("a.log", 0), ("b.log", 0.05):
        with (tmp_path / name).open("w") as out:
            for _ in range(600):
                route = rng.choice(["/cart", "/pay", f"/user/{rng.randrange(99)}"])
                upstream = rng.uniform(0.02, 0.04) + extra * route.startswith("/user")
                print(COMBINED.replace("/cart", route), f"{upstream + 0.001:.3f} {upstream:.3f}",
                      file=out)
    report = spandiff.json("why", tmp_path / "a.log", tmp_path / "b.log")
    assert report["causes"][0]["name"] == "upstream"
    assert "GET /user/{n}" in spandiff("diff", tmp_path / "a.log", tmp_path / "b.log").stdout


def test_diff_keeps_the_fields_that_it_needs(spandiff, tmp_path):
    """A filter makes it keep all fields, so one that fits every request must change nothing."""
    rng = random.Random(2)
    for name, large_share in ("a.log", 0.2), ("b.log", 0.8):
        with (tmp_path / name).open("w") as out:
            for _ in range(600):
                large = rng.random() < large_share
                seconds = round(rng.uniform(0.02, 0.03) + 0.1 * large, 3)
                print(json.dumps({"time": "2023-11-14T22:13:20Z", "request": "GET /cart HTTP/1.1",
                                  "status": 200, "request_time": seconds, "tenant": f"t{large}",
                                  "upstream_response_time": seconds,
                                  "upstream_addr": rng.choice(["blue:80", "green:80"])}), file=out)
    logs = tmp_path / "a.log", tmp_path / "b.log"
    few, every = (spandiff.json("diff", *logs, *flags) for flags in ([], ["--filter", "GET"]))
    assert (few["nodes"], few["warnings"]) == (every["nodes"], every["warnings"])
    assert "upstream blue:80" in spandiff("diff", *logs).stdout


@pytest.mark.parametrize("form", ["log", "csv", "json"])
def test_postgresql(read, form):
    report = read(LOGS / f"postgresql.{form}")
    times = report["times"]
    waited = times.index(("update stock set n=? where id=?", 604.874))
    assert times[waited + 1] == ("lock wait", 603.85)
    assert ("select * from stock where id in (?) and note=?", 0.96) in times
    assert ("select pg_sleep(?)", 20.533) in times  # its duration has a line of its own
    assert [ms for name, ms in times if name == "select count(*) from stock"] == [0.662]
    assert len(times) == (LOGS / "postgresql.log").read_text().count("duration:")
    assert report["commit"]["attributes"]["db.namespace"] == "postgres"
    assert int(report["commit"]["start"]) == 1798545883601000000 - 1353000
    assert not report["warnings"]


@pytest.mark.parametrize("title, end", [("", "\r\n"), ("Slow statements\n", "\n"), ("", "\r")])
@pytest.mark.parametrize("separator, quoting", [
    (",", csv.QUOTE_ALL), (",", csv.QUOTE_MINIMAL),
    (";", csv.QUOTE_MINIMAL), ("\t", csv.QUOTE_ALL)])
def test_postgresql_csv_as_a_spreadsheet_saves_it(read, title, end, separator, quoting):
    with open(LOGS / "postgresql.csv", newline="") as file:
        rows = [["0" if cell == "00000" else cell for cell in row] for row in csv.reader(file)]
    saved = io.StringIO()
    for row in rows:
        csv.writer(saved, delimiter=separator, quoting=quoting).writerow(row)
        saved.seek(saved.tell() - len("\r\n"))
        saved.write(end)
        saved.truncate()
    report = read(title + saved.getvalue())
    assert ("lock wait", 603.85) in report["times"] and not report["warnings"]
    assert report["times"] == read(LOGS / "postgresql.csv")["times"]


def test_postgresql_csv_with_moved_columns_says_so(spandiff):
    row = ('1,2023-11-14 22:13:20 UTC,app,shop,7,,,1,,2023-11-14 22:13:20 UTC,3/5,0,LOG,00000,'
           '"duration: 5 ms  statement: end"\n')
    result = spandiff("spans", "-", stdin=row.encode(), status=2)
    assert "no duration where PostgreSQL's own logs have theirs" in result.stderr


def test_postgresql_text_that_quotes_a_row_is_no_csv(read):
    assert read(f"{PG}{SLOW} from t where b='5,LOG,0,x'\n")["times"] == [
        ("select a from t where b=?", 5)]


def test_postgresql_plans_and_timeouts(read):
    prefix = "2023-11-14 22:13:20 UTC:10.0.0.1(5):app@shop:[7]:"
    report = read(f"{prefix}LOG:  duration: 5.000 ms  plan:\n\tQuery Text: select 1\n\tfrom t\n"
                  f"\tResult  (cost=0.00..0.01 rows=1)\n"
                  f"{prefix}ERROR:  canceling statement due to statement timeout\n")
    assert report["times"] == [("select ? from t", 5)]
    assert "1 statement that timed out" in report["warned"]


PG = "2023-11-14 22:13:20.000 UTC [7] "
SLOW = "LOG:  duration: 5.000 ms  statement: select a"
SYSLOG = "Nov 14 22:13:20 db postgres[7]: "


@pytest.mark.parametrize("text", [
    f"{SYSLOG}[9-1] {PG}{SLOW}\n{SYSLOG}[9-2] #011from t\n{SYSLOG}[9-3] {PG}DETAIL:  more",
    f"{SYSLOG}[9-1] {SLOW}\n{SYSLOG}[9-2]  from t",
    f"{SYSLOG}{PG}{SLOW}\n{SYSLOG}        from t",
    f"db-1  | {PG}{SLOW}\ndb-1  | \tfrom t\napp-1 | \tat Main.run",
    f'{PG}LOG:  duration: 5.000 ms  plan:\n\t{{\n\t  "Query Text": "select a\\nfrom t",\n\t}}',
    '{"logger":"postgres","record":{"log_time":"2023-11-14 22:13:20.000 UTC","process_id":"7",'
    '"error_severity":"LOG","message":"duration: 5.000 ms  statement: select a from t"}}',
    "".join(f"2023-11-14 22:13:20 UTC {pid} LOG:  {message}\n" for pid, message in [
        (7, "statement: select a from t"), (8, "statement: commit"), (7, "duration: 5.000 ms")]),
])
def test_postgresql_as_deployments_wrap_it(read, text):
    assert read(text + "\n", "--start-date", "2023")["times"] == [("select a from t", 5)]


@pytest.mark.parametrize("prefix", ["2023-11-14 22:13:20 UTC:10.0.0.1(5):app@shop:[7]:",
                                    PG + "user=app,db=shop,client=10.0.0.1 "])
def test_postgresql_names_the_client(read, prefix):
    assert read(f"{prefix}{SLOW}\n")["select a"]["attributes"]["client.address"] == "10.0.0.1"


def test_mariadb(read):
    report = read(LOGS / "mariadb-slow.log")
    waited = report["times"].index(("update stock set n=? where id=?", 597.946))
    assert report["times"][waited + 1] == ("lock wait", 597.755)
    assert report["select * from stock where n in (?) or n=?"]["attributes"].items() >= {
        "db.namespace": "shop", "mysql.rows_examined": "2", "user.name": "root"}.items()
    assert len(report["times"]) == 2 * 8 and not report["warnings"]


def test_mysql(read):
    entry = ("# Time: 2023-11-14T22:13:20.000000Z\n# User@Host: app[app] @  [10.0.0.7]  Id: 8\n"
             "# Query_time: 2.000000  Lock_time: 0.500000 Rows_sent: 1  Rows_examined: 9\n"
             "{}SET timestamp=1699999998;\n{};\n")
    report = read(entry.format("use shop;\n", "SELECT 1") + entry.format("", "DO 2"))
    assert int(report["DO ?"]["start"]) == STAMP_NS - 2000 * MS
    assert report["DO ?"]["attributes"].items() >= {"db.namespace": "shop",
                                                    "client.address": "10.0.0.7"}.items()


def test_jmeter_csv_with_or_without_its_header(read):
    text = (LOGS / "jmeter.jtl").read_text()
    assert read(text)["times"][:4] == [("pay", 800), ("connect", 2), ("wait", 28), ("receive", 770)]
    bare = read(text.split("\n", 1)[1])
    assert bare["times"] == [("pay", 800), ("cart", 120)] * 3
    assert [span["error"] for span in bare["spans"]].count(True) == 1


@pytest.mark.parametrize("form", ["default", "header", "dated", "xml"])
def test_files_that_jmeter_wrote(read, form):
    path = LOGS / f"jmeter-2.13-{form}.jtl"
    if form == "xml":
        samples = [(s.get("lb"), s.get("t"), s.get("s")) for s in ElementTree.parse(path).getroot()]
    else:
        rows = csv.reader(path.read_text().splitlines(), delimiter="|" if form == "dated" else ",")
        samples = [(row[2], row[1], row[7]) for row in rows if row[0] != "timeStamp"]
    report = read(path)
    assert len(samples) > 8 and not report["warned"]
    assert sorted((span["name"], span["duration_ns"], span["error"])
                  for span in report["spans"] if not span["parent_id"]) == sorted(
        (label, int(ms) * MS, success == "false") for label, ms, success in samples)


def test_jmeter_xml_nests_and_need_not_be_closed(read):
    report = read('<?xml version="1.0"?>\n<testResults version="1.2">\n'
                  '<sample t="50" lt="0" ts="1700000000000" s="false" lb="buy">\n'
                  ' <httpSample t="20" lt="15" ts="1700000000000" s="true" lb="a &amp; &#xe9;"/>\n'
                  ' <httpSample t="25" ts="1700000000025" s="false"\n lb="pay" rc="200">\n'
                  '  <responseData>&lt;sample t="1"&gt;&#x0;</responseData>\n'
                  ' </httpSample>\n</sample>\n')
    assert report["times"] == [("buy", 50), ("a & é", 20), ("wait", 15), ("receive", 5),
                               ("pay", 25)]
    assert report["pay"]["error"] and report["pay"]["parent_id"] == report["buy"]["span_id"]


@pytest.mark.parametrize("form", ["json", "csv"])
def test_k6(read, form):
    report = read(LOGS / f"k6.{form}")
    first = report["times"].index(("GET /cart", 22.801503))
    assert report["times"][first + 1:first + 4] == [("send", 0.04802), ("wait", 21.497904),
                                                    ("receive", 1.255579)]
    assert report["GET pay"]["attributes"]["group"] == "::buy"
    assert len(report["times"]) == 8


def test_har(read):
    archive = json.loads((LOGS / "browser.har").read_text())
    archive["log"]["entries"][1].update(response={"status": 0}, timings={"dns": -1, "blocked": 120})
    report = read(json.dumps(archive))
    assert report["times"] == [("GET /cart", 120), ("send", 1), ("wait", 100), ("receive", 19),
                               ("GET /cart", 120), ("blocked", 120)]
    assert [span["error"] for span in report["spans"] if not span["parent_id"]] == [False, True]


@pytest.mark.parametrize("total, connect", [(100, 30), (120, 50)], ids=["Chrome", "Firefox"])
def test_har_counts_the_handshake_once(read, total, connect):
    entry = {"startedDateTime": "2023-11-14T22:13:20Z", "time": total,
             "request": {"method": "GET", "url": "https://shop/cart#top"},
             "timings": {"connect": 30, "ssl": 20, "wait": 70}}
    assert read(json.dumps({"log": {"entries": [entry]}}))["times"] == [
        ("GET /cart", total), ("connect", connect), ("wait", 70)]


@pytest.mark.parametrize("file", ["nginx-tail.log", "postgresql.log", "postgresql.csv"])
def test_a_file_that_is_a_log_too_counts_once(spandiff, file):
    info = spandiff.json("info", LOGS / file)
    assert len(info["formats"]) == 2 and info["files"] == 1


def test_the_examples_of_why_are_found_by_other_commands(spandiff, tmp_path):
    for name, seconds in [("before.log", 0.1), ("after.log", 0.4)]:
        (tmp_path / name).write_text(
            "".join(f"{COMBINED} {seconds + i / 1000:.3f}\n" for i in range(60)))
    answer = spandiff("why", tmp_path / "before.log", tmp_path / "after.log").stdout
    example = answer.split("see: ")[1].split()[0]
    spans = spandiff.json("spans", tmp_path / "after.log", "--filter", example)["spans"]
    assert [span["trace_id"] for span in spans] == [example]


def test_two_logs_that_start_alike_keep_their_requests_apart(spandiff, tmp_path):
    for name in ["one.log", "other.log"]:
        (tmp_path / name).write_text(f"{COMBINED} 0.100\n" * 3)
    info = spandiff.json("info", tmp_path)
    assert (info["files"], info["requests"]) == (2, 6)


def test_a_request_has_one_id_in_its_file_and_in_its_folder(spandiff, tmp_path):
    files = [tmp_path / name for name in ["access.log", "access.log.1", "access.log.2"]]
    for number, file in enumerate(files):
        file.write_text(f"{COMBINED} 0.10{number}\n")

    def ids(*inputs):
        return {s["duration_ns"]: s["trace_id"] for s in spandiff.json("spans", *inputs)["spans"]}

    alone = {ns: trace for file in files for ns, trace in ids(file).items()}
    assert sorted(alone) == [100 * MS, 101 * MS, 102 * MS]
    assert ids(tmp_path) == ids(*reversed(files)) == alone


def test_one_record_of_postgresql_is_no_error_answer(read):
    assert read('{"timestamp":"2023-11-14 22:13:20 UTC","pid":7,"error_severity":"LOG",'
                '"message":"duration: 5.000 ms  statement: end"}\n')["times"] == [("end", 5)]


@pytest.mark.parametrize("line", [
    "2023-11-14 22:13:20 UTC [7] LOG:  %s\n",
    "2023-11-14 22:13:20 UTC:10.0.0.1(5):app@shop:[7]:LOG:  %s\n",
    '2023-11-14 22:13:20 UTC,app,shop,7,,,1,,2023-11-14 22:13:20 UTC,3/5,0,LOG,00000,"%s"\n',
    '{"timestamp":"2023-11-14 22:13:20 UTC","pid":7,"error_severity":"LOG","message":"%s"}\n'])
def test_postgresql_may_log_much_before_its_first_duration(spandiff, read, tmp_path, line):
    slow = line % "duration: 5.000 ms  statement: select 1"
    (tmp_path / "pg.log").write_text(slow)
    (tmp_path / "pg.log.1").write_text(line % "checkpoint starting: time" * 2000 + slow * 2)
    assert read(tmp_path / "pg.log.1")["times"] == [("select ?", 5)] * 2
    assert read(tmp_path)["times"] == [("select ?", 5)] * 3
    info = spandiff.json("info", tmp_path)
    assert (info["files"], info["requests"], info["warnings"]) == (2, 3, [])


@pytest.mark.parametrize("text", [
    "#Fields: date time cs-method cs-uri-stem sc-status time-taken\n"
    "2023-11-14 22:13:20 GET /cart 200 0\n",
    '2023/11/14 22:13:20.000\tINFO\thttp.log.access.log0\thandled request\t'
    '{"request": {"method": "GET", "uri": "/cart"}, "duration": 0.000, "status": 200}\n'])
def test_a_log_in_utc_has_its_lines_at_the_times_of_its_requests(spandiff, text):
    more = {"stdin": text.encode(), "env": {"TZ": "JST-9"}}
    assert int(spandiff.json("spans", "-", **more)["spans"][0]["start"]) == STAMP_NS
    assert "2023-11-15 07:13:20" in spandiff("logs", "-", **more).stdout


@pytest.mark.parametrize("command", ["diff", "why"])
def test_a_rotated_log_without_durations_is_named(spandiff, tmp_path, command):
    (tmp_path / "access.log.1").write_text(f"{COMBINED}\n" * 3)
    (tmp_path / "access.log").write_text(f"{COMBINED} 0.100\n" * 3)
    warned = spandiff(command, tmp_path, LOGS / "nginx-tail.log").stderr
    assert f"1 access log without durations, such as {tmp_path}/access.log.1" in warned


def test_an_access_log_without_durations_is_no_loss_beside_traces(spandiff, tmp_path):
    (tmp_path / "access.log").write_text(f"{COMBINED}\n" * 3)
    (tmp_path / "spans.json").write_text(
        '[{"traceId":"1","id":"1","name":"get","timestamp":1700000000000000,"duration":5}]')
    info = spandiff.json("info", tmp_path)
    assert info["requests"] == 1 and not info["warnings"]


def test_a_json_access_log_is_a_log_under_any_name(spandiff):
    path = LOGS / "nginx-json.log"
    shown = spandiff("logs", "--compare", path, "-", stdin=path.read_bytes())
    assert f"standard input: {len(path.read_text().splitlines())} records" in shown.stdout
    assert "only A" not in shown.stdout and not shown.stderr
    assert "GET /ping" in spandiff("logs", "-", stdin=path.read_bytes()).stdout


def test_a_json_access_log_without_durations_is_a_log_too(spandiff, tmp_path):
    entry = {"time": "2023-11-14T22:13:20Z", "request": "GET /cart HTTP/1.1", "status": 200}
    (tmp_path / "access.json.1").write_text(f"{json.dumps(entry)}\n" * 3)
    (tmp_path / "access.json").write_text(f"{json.dumps({**entry, 'request_time': 0.1})}\n" * 4)
    assert ": 3 records" in spandiff("logs", tmp_path / "access.json.1").stdout
    assert ": 7 records" in spandiff("logs", tmp_path).stdout


def test_missing_durations_matter_only_in_the_format_that_was_asked_for(spandiff, tmp_path):
    (tmp_path / "access.log.1").write_text(f"{COMBINED}\n" * 3)
    (tmp_path / "access.log").write_text(f"{COMBINED} 0.100\n" * 3)
    (tmp_path / "postgresql.log").write_bytes((LOGS / "postgresql.log").read_bytes())
    assert "without durations" in spandiff("info", tmp_path, "--input-format", "access-log").stderr
    assert not spandiff("info", tmp_path, "--input-format", "postgresql").stderr


def test_logs_compared_with_none_say_so(spandiff):
    shown = spandiff("logs", "--compare", LOGS / "nginx-tail.log", LOGS / "browser.har")
    assert "B (browser.har) holds no log records" in shown.stderr
