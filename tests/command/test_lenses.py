"""What to act on: the statement, the peer, the replica, the error, the load and the mix."""
import json
import random

import pytest
from shop import BEGIN_US, call, pair, save, trace_id, traces

MS = 1_000_000


def first_cause(spandiff, *words):
    return spandiff.json("why", *words)["causes"][0]


def details(cause):
    return {detail["key"]: detail["value"] for detail in cause["detail"]}


def queries(slow, key="db_statement"):
    return [call("web GET /", 500, *(
        call("web SELECT shop", own, span_kind="client",
             **{key: f"SELECT a FROM {table} WHERE id = {n} AND name = 'n{n}'"})
        for table, own in (("users", 1000), ("orders", slow)))) for n in range(60)]


@pytest.mark.parametrize("key", ["db_statement", "db_query_text", "resource_name"])
def test_a_query_goes_by_its_statement(spandiff, tmp_path, key):
    files = pair(tmp_path, queries(1000, key), queries(20_000, key))
    cause, = spandiff.json("why", *files)["causes"]
    statement = "SELECT a FROM orders WHERE id = ? AND name = ?"
    assert (cause["name"], cause["label"]) == ("SELECT shop", statement)
    assert details(cause) == {key.replace("_", "."): statement}
    assert cause["detail"][0]["b_ns"] == pytest.approx(20 * MS, rel=0.05)
    nodes = spandiff.json("diff", *files)["nodes"]
    assert [node["name"] for node in nodes] == ["GET /", "SELECT shop", "SELECT shop"]


def test_a_name_that_a_flag_spells_out_stays_whole(spandiff, tmp_path):
    files = pair(tmp_path, queries(1000), queries(20_000))
    assert len(spandiff.json("diff", *files, "--focus", "SELECT shop")["nodes"]) == 2


@pytest.mark.parametrize("key, form", [("server_address", "{}"), ("net_peer_name", "{}"),
                                       ("http_url", "https://{}/v1?id=7")])
def test_a_client_goes_by_its_peer(spandiff, tmp_path, key, form):
    def plan(slow):
        return call("web GET /", 500, *(
            call("web GET", own, span_kind="client", **{key: form.format(host)})
            for host, own in (("geo.test", 5000), ("tax.test", slow))))

    files = pair(tmp_path, [plan(5000)] * 40, [plan(45_000)] * 40)
    assert first_cause(spandiff, *files)["label"] == "GET tax.test"


@pytest.mark.parametrize("key, form", [("http_route", "/{0}/:id"), ("url_path", "/{0}/{1}"),
                                       ("http_target", "/{0}/{1}?q=1")])
def test_endpoints_of_one_name_are_types_and_their_mix_is_an_answer(spandiff, tmp_path, key, form):
    def plans(heavy):
        return [call("web GET", 40_000 if n % 10 < heavy else 2000, span_kind="server",
                     **{key: form.format("report" if n % 10 < heavy else "item", 100 + n)})
                for n in range(200)]

    why = spandiff.json("why", *pair(tmp_path, plans(1), plans(4)), "--fail-over", 10)
    assert not why["changed"] and why["causes"][0]["kind"] == "mix"
    assert "GET /report/" in why["headline"] and "from 10% to 40%" in why["headline"]
    assert why["mix_ns"] == pytest.approx(0.3 * 38 * MS, rel=0.05)


def test_the_mix_of_tenants(spandiff, tmp_path):
    def plans(large):
        return [call("web GET /", 20_000 if n % 10 < large else 2000,
                     tenant_id="big" if n % 10 < large else f"t{n % 3}") for n in range(200)]

    why = spandiff.json("why", *pair(tmp_path, plans(1), plans(6)))
    assert not why["changed"] and details(why["causes"][0]) == {"tenant.id": "big"}


def test_the_mix_of_graphql_operations(spandiff, tmp_path):
    def plans(reports, cart=2000):
        return [call("web POST /graphql", 300, call(
            "web graphql.execute", 20_000 if n % 10 < reports else cart,
            graphql_operation_name="Report" if n % 10 < reports else "Cart")) for n in range(200)]

    why = spandiff.json("why", *pair(tmp_path, plans(1), plans(6)), "--fail-over", 10)
    assert not why["changed"] and details(why["causes"][0]) == {"graphql.operation.name": "Report"}
    assert spandiff.json("why", *pair(tmp_path, plans(1), plans(3, 12_000)))["verdict"] == "slower"


def replicas(slow, version_of=lambda pod: "1.0"):
    return [call("web GET /", 500, call(
        "cart add", slow if n % 3 == 2 else 2000, k8s_pod_name=f"cart-{n % 3}",
        k8s_pod_ip=f"10.0.0.{n % 3}", service_version=version_of(n % 3), colour=f"c{n % 2}"))
        for n in range(150)]


def test_the_key_to_act_on_goes_before_those_that_move_with_it(spandiff, tmp_path):
    files = pair(tmp_path, replicas(2000), replicas(30_000))
    assert details(first_cause(spandiff, *files)) == {"k8s.pod.name": "cart-2"}
    files = pair(tmp_path, replicas(2000), replicas(30_000, lambda pod: f"1.{pod // 2}"))
    assert details(first_cause(spandiff, *files)) == {"service.version": "1.1"}


def test_a_fault_in_all_calls_is_blamed_on_no_value(spandiff, tmp_path):
    def plans(own):
        return [call("web GET /", own, k8s_pod_name=f"web-{n % 3}", zone="a" if n % 9 else "b")
                for n in range(150)]

    assert first_cause(spandiff, *pair(tmp_path, plans(2000), plans(9000)))["detail"] == []


def test_a_baseline_keeps_what_the_lenses_need(spandiff, tmp_path):
    for before, after in ((queries(1000), queries(20_000)), (replicas(2000), replicas(30_000))):
        files = pair(tmp_path, before, after)
        spandiff("baseline", files[0], "-o", tmp_path / "good")
        assert first_cause(spandiff, tmp_path / "good", files[1]) == first_cause(spandiff, *files)
        assert "n17" not in (tmp_path / "good").read_text()


@pytest.mark.parametrize("key", ["service.version", "cart:service.version"])
def test_split_sees_any_service(spandiff, tmp_path, key):
    plans = [call("web GET /", 500, call("cart add", 2000 + 9000 * (n % 2),
                                         service_version=f"2.{n % 2}"), service_version="1.0")
             for n in range(80)]
    why = spandiff.json("why", save(tmp_path / "t.json", plans), "--split", key)
    assert why["b"]["label"].endswith("=2.1") and why["causes"][0]["name"] == "add"


def test_retries_and_backoff_belong_to_the_callee_that_failed(spandiff, tmp_path):
    def attempt(**failure):
        return call("web POST", 100, call("pay charge", 2000, span_kind="server", **failure),
                    span_kind="client", error=bool(failure))

    good = call("web GET /", 500, attempt())
    retried = call("web GET /", 50_500, attempt(error=True, error_message="breaker open"),
                   attempt())
    why = spandiff.json("why", *pair(tmp_path, [good] * 90, [good, good, retried] * 30))
    cause, = why["causes"]
    assert (why["verdict"], cause["service"], cause["kind"]) == ("slower", "pay", "errors")
    assert "breaker open" in cause["summary"]
    assert cause["delta_ns"] == pytest.approx(52.1 * MS / 3, rel=0.05)


def test_calls_that_stop_overlapping(spandiff, tmp_path):
    def plan(parallel):
        return call("web GET /", 500, *[call("web fetch", 5000)] * 4, parallel=parallel)

    cause, = spandiff.json("why", *pair(tmp_path, [plan(True)] * 40, [plan(False)] * 40))["causes"]
    assert (cause["name"], cause["kind"]) == ("fetch", "parallelism")
    assert cause["delta_ns"] == pytest.approx(14.5 * MS, rel=0.05)


def test_an_event_that_the_time_follows(spandiff, tmp_path):
    files = pair(tmp_path, [call("db query", 1000)] * 40, [call("db query", 9000)] * 40, 0.02)
    content = json.loads(files[1].read_text())
    for number, trace in enumerate(content["data"]):
        span, = trace["spans"]
        span["logs"] = [{"timestamp": span["startTime"] + at,
                         "fields": [{"key": "event", "type": "string", "value": text}]}
                        for at, text in ((0, f"waiting for lock {number}"), (8000, "got it"))]
    files[1].write_text(json.dumps(content))
    cause = first_cause(spandiff, *files)
    assert cause["kind"] == "lock" and "waiting for lock {n}" in cause["summary"]


def simulate(path, seed, rate, serve):
    """Poisson arrivals. serve(arrival) gives when the server's span begins and ends."""
    chance, now = random.Random(seed), 0
    content = traces([call("web GET /", 0, call("web POST", 0, call(
        "pay charge", 0, span_kind="server"), span_kind="client"))] * 400, seed)
    for trace in content:
        now += chance.expovariate(rate) * 1e6
        begin, end = serve(now + 300, chance.lognormvariate(0, 0.1))
        for span, (start, finish) in zip(trace["spans"], [
                (now, end + 400), (now + 100, end + 200), (begin, end)]):
            span.update(startTime=BEGIN_US + round(start), duration=round(finish - start))
    path.write_text(json.dumps({"data": content}))
    return path


def one_worker(work):
    free = 0

    def serve(arrival, jitter):
        nonlocal free
        free = max(free, arrival) + work * jitter
        return arrival, free

    return serve


def test_more_load_queues_and_slower_code_is_not_load(spandiff, tmp_path):
    calm = simulate(tmp_path / "a.json", 1, 8, one_worker(20_000))
    why = spandiff.json("why", calm, simulate(tmp_path / "b.json", 2, 38, one_worker(20_000)))
    assert (why["causes"][0]["service"], why["causes"][0]["kind"]) == ("pay", "load")
    assert (why["a"]["rate"], why["b"]["rate"]) == pytest.approx((8, 38), rel=0.12)
    slower = simulate(tmp_path / "b.json", 2, 11, one_worker(50_000))
    assert first_cause(spandiff, calm, slower)["kind"] == "unknown"


def test_a_process_that_pauses_and_a_slow_network_are_told_apart(spandiff, tmp_path):
    def after(delay):
        return lambda arrival, jitter: (delay(arrival), delay(arrival) + 2000 * jitter)

    calm = simulate(tmp_path / "a.json", 1, 20, after(lambda at: at))
    paused = after(lambda at: at + max(150_000 - at % 500_000, 0))
    cause = first_cause(spandiff, calm, simulate(tmp_path / "b.json", 2, 20, paused))
    assert (cause["kind"], cause["service_at_fault"]) == ("stall", "pay")
    far = simulate(tmp_path / "b.json", 2, 20, after(lambda at: at + 60_000))
    assert first_cause(spandiff, calm, far)["kind"] == "unknown"


def test_calls_that_wait_for_one_thing_and_calls_that_are_each_slow(spandiff, tmp_path):
    def summary(finish):
        def serve(seed, end):
            return simulate(tmp_path / f"{seed}.json", seed, 20,
                            lambda at, jitter: (at, end(at) + 2000 * jitter))

        return first_cause(spandiff, serve(1, lambda at: at), serve(2, finish))["summary"]

    assert "held up together" in summary(lambda at: at + max(200_000 - at % 600_000, 0))
    chance = random.Random(1)
    assert summary(lambda at: at + chance.choice([0, 0, chance.uniform(0, 200_000)])) == (
        "takes longer itself")


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_a_report_stands_alone(spandiff, tmp_path, form):
    files = pair(tmp_path, replicas(2000), replicas(30_000), 0)
    text = spandiff("why", *files, "--format", form).stdout
    rows = [[cell.strip() for cell in line.replace("<td>", "|").split("|")[1:] if cell.strip()]
            for line in text.splitlines()]
    assert ["A a.json", "2023-11-14 22:13:20", "2023-11-14 22:15:49", "150", "1", "0",
            *["2.50 ms"] * 4] in rows
    assert ["cart-2", "50", "2.00 ms", "50", "30.0 ms", "+9.33 ms"] in rows
    assert ["in all", "+9.33 ms"] in rows
    assert [". cart add", "2.00 ms", "30.0 ms", "+28.0 ms"] in rows
    slow, = (line for line in text.splitlines() if "B is the trace" in line)
    assert any(trace_id(2, n) in slow for n in range(2, 150, 3))


def answered(status, **more):
    calls = [call("db SELECT", 5000)] if status == 200 else []
    return call("web GET /", 500, *calls, span_kind="server", **more)


@pytest.mark.parametrize("key, good, bad, words", [
    ("http_response_status__code", 200, 429, "HTTP 429"),
    ("http_status__code", 200, 401, "HTTP 401"), ("rpc_grpc_status__code", 0, 8, "gRPC 8")])
def test_many_more_refusals_are_failures_and_not_a_gain(spandiff, tmp_path, key, good, bad, words):
    served, refused = answered(200, **{key: good}), answered(bad, **{key: bad})
    some, many = ([served] * 9 + [refused]) * 20, [served, refused] * 100
    files = pair(tmp_path, some, many)
    why = spandiff.json("why", *files, "--fail-over", 10, status=1)
    assert why["verdict"] == "failing" and "100 of 200, against 20 of 200" in why["headline"]
    assert words in why["causes"][0]["summary"]
    spandiff("baseline", files[0], "-o", tmp_path / "baseline")
    spandiff("diff", tmp_path / "baseline", files[1], "--fail-over", 10, status=1)
    assert not spandiff.json("why", *pair(tmp_path, many, many))["changed"]
    without_status = [answered(200), answered(bad)] * 100
    assert not spandiff.json("why", *pair(tmp_path, without_status, many))["changed"]


@pytest.mark.parametrize("mended", [0, 1])
def test_requests_that_no_longer_fail_at_once_pass_the_gate(spandiff, tmp_path, mended):
    def plans(failing):
        return ([answered(500, error=True)] * failing + [answered(200)] * (10 - failing)) * 20

    why = spandiff.json("why", *pair(tmp_path, plans(5), plans(mended)), "--fail-over", 10)
    assert not why["changed"] and f"succeed (50% → {100 - 10 * mended}%)" in why["headline"]


def test_failures_of_one_replica(spandiff, tmp_path):
    def plans(broken):
        return [call("web GET /", 500, error=n % 4 == broken, k8s_pod_name=f"web-{n % 4}",
                     http_response_body_size=0 if n % 4 == broken else 900) for n in range(120)]

    files = pair(tmp_path, plans(None), plans(2))
    assert "| web-2 | 30 | 0% | 30 | 100% |" in spandiff("why", *files, "--format=markdown").stdout
    cause = first_cause(spandiff, *files)
    assert (cause["kind"], details(cause)) == ("errors", {"k8s.pod.name": "web-2"})


def test_one_error_in_many_statements_is_one_cause(spandiff, tmp_path):
    def plans(failing):
        return [call(f"web GET /{table}", 500,
                     call(f"web SELECT {table}", 2000, error=n < failing, error_message="no slots"),
                     error=n < failing) for n in range(30) for table in "abcdefghijklmnopqrst"]

    cause, = spandiff.json("why", *pair(tmp_path, plans(0), plans(1)))["causes"]
    assert cause["name"].startswith("SELECT") and "no slots" in cause["summary"]
    assert cause["places"] == 20
    why = spandiff.json("why", *pair(tmp_path, plans(0), plans(20)))
    assert why["headline"].startswith("Requests fail in 67% of cases (400 of 600")


def test_calls_that_never_reach_their_server(spandiff, tmp_path):
    good = call("web GET /", 500,
                call("web GET", 100, call("cart list", 2000), span_kind="client"))
    lost = call("web GET /", 500, call("web GET", 100, span_kind="client", error=True), error=True)
    cause = first_cause(spandiff, *pair(tmp_path, [good] * 80, [good, lost] * 40))
    assert cause["service_at_fault"] == "cart" and "0% → 50% of its calls" in cause["evidence"][0]
    cause = first_cause(spandiff, *pair(tmp_path, [good] * 80, [lost] * 80))
    assert cause["service_at_fault"] == "cart"


def test_one_path_of_a_peer(spandiff, tmp_path):
    def plans(rates):
        return [call("web GET /", 500, *(
            call("web GET", own, span_kind="client", url_full=f"https://pay.test/{path}/{n}?t={n}")
            for path, own in (("users", 5000), ("rates", rates)))) for n in range(100, 160)]

    files = pair(tmp_path, plans(5000), plans(25_000))
    assert details(first_cause(spandiff, *files))["url.full"] == "https://pay.test/rates/{n}?t=*"


@pytest.mark.parametrize("query, form", [
    ('{{"find": "orders", "filter": {{"{0}": {{"$in": [{1}, "a\\"{1}"]}}}}}}',
     '{"find": "orders", "filter": {"email": {"$in": [?]}}}'),
    ("find {{'{0}': 'u{1}', 'open': True}}", "find {'email': ?, 'open': ?}")])
def test_a_query_in_json_goes_by_its_keys(spandiff, tmp_path, query, form):
    def plans(slow):
        return [call("web GET /", 500, *(
            call("web find", own, span_kind="client", db_statement=query.format(key, n))
            for key, own in (("_id", 1000), ("email", slow)))) for n in range(60)]

    assert first_cause(spandiff, *pair(tmp_path, plans(1000), plans(9000)))["label"] == form


@pytest.mark.parametrize("rows, is_named", [(200, True), (21, False)])
def test_more_rows(spandiff, tmp_path, rows, is_named):
    def plans(own, count):
        return [call("web GET /", 500, call("web SELECT", own, db_response_returned__rows=n))
                for n in range(count, count + 3)] * 20

    cause = first_cause(spandiff, *pair(tmp_path, plans(1000, 20), plans(8000, rows)))
    assert ("db.response.returned_rows went from 21 to 201 (p < 0.001)"
            in cause["evidence"]) == ("more data" in cause["summary"]) == is_named


@pytest.mark.parametrize("wait_us, is_named", [(2_000_000, True), (4000, False)])
def test_a_consumer_that_falls_behind(spandiff, tmp_path, wait_us, is_named):
    plan = call("web POST /", 500, call("web publish", 500, span_kind="producer"))
    for name, seed, wait in (("a", 1, 1000), ("b", 2, wait_us)):
        data = traces([plan] * 40, seed)
        for trace in data:
            sent = trace["spans"][1]
            trace["processes"]["mail"] = {"serviceName": "mail"}
            trace["spans"].append(dict(
                sent, spanID="f" * 16, operationName="process", processID="mail", duration=900,
                startTime=sent["startTime"] + sent["duration"] + wait,
                tags=[{"key": "span.kind", "value": "consumer"}],
                references=[{"refType": "CHILD_OF", "spanID": sent["spanID"]}]))
        (tmp_path / name).write_text(json.dumps({"data": data}))
    why = spandiff.json("why", tmp_path / "a", tmp_path / "b")
    assert ("wait longer for mail process (1.00 ms → 2.00 s)" in why["headline"]) == is_named
    assert bool(why["findings"]) == is_named


def test_only_some_calls_are_slow_and_came_at_one_time(spandiff, tmp_path):
    def cause_with(is_slow):
        plans = [call("web GET /", 500, call("db get", 50_000 if is_slow(n) else 1000))
                 for n in range(400)]
        return first_cause(spandiff, *pair(tmp_path, plans[:1] * 400, plans))["evidence"]

    spread, together = cause_with(lambda n: n % 10 == 5), cause_with(lambda n: 100 <= n < 140)
    assert "only 10% of its calls are slow" in spread[1] and len(spread) == 2
    assert "between 22:15:02 and 22:15:37" in together[2]


def test_a_feature_flag_goes_by_its_variant(spandiff, tmp_path):
    for name, seed in (("a", 1), ("b", 2)):
        variants = ["on" if name == "b" and n % 3 == 0 else "off" for n in range(90)]
        data = traces([call("web GET /", 9000 if v == "on" else 1000) for v in variants], seed)
        for trace, variant in zip(data, variants):
            span = trace["spans"][0]
            span["logs"] = [{"timestamp": span["startTime"], "fields": [
                {"key": "event", "value": "feature_flag"},
                {"key": "feature_flag.variant", "value": variant}]}]
        (tmp_path / name).write_text(json.dumps({"data": data}))
    assert "variant=on" in first_cause(spandiff, tmp_path / "a", tmp_path / "b")["summary"]


def test_one_group_whose_failures_are_quick(spandiff, tmp_path):
    failed = call("web GET /", 100, call("db SELECT", 100, error=True, error_message="no slots"),
                  error=True)
    why = spandiff.json("why", save(tmp_path / "a", [answered(200), answered(200), failed] * 40))
    assert not why["abnormal"] and "40 of the 120 failed" in why["headline"]
    assert 'begin in db SELECT, with "no slots"' in why["findings"][0]


def test_one_group_with_a_slow_replica(spandiff, tmp_path):
    plans = [call("web GET /", 9000 if n % 4 == 2 else 1000, k8s_pod_name=f"web-{n % 4}")
             for n in range(120)]
    assert details(first_cause(spandiff, save(tmp_path / "a", plans))) == {"k8s.pod.name": "web-2"}
