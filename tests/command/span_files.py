"""Random requests, and the same requests written in each format from its specification."""
import base64
import collections
import csv
import datetime
import io
import json
import random
import struct

EPOCH_NS = 1_700_000_000_000_000_000
Span = collections.namedtuple("Span", "trace id parent service name start duration error",
                              defaults=[False])


def requests(count, seed=1, width=6):
    """Times are whole microseconds, which every format can hold."""
    chance, spans = random.Random(seed), []
    for number in range(count):
        trace = chance.getrandbits(127) | 1 << 64
        family = [Span(trace, chance.getrandbits(64), 0, "shop", "GET /cart",
                       EPOCH_NS + number * 10**9 + 1000 * chance.randrange(10**5),
                       1000 * chance.randrange(50_000, 90_000))]
        for _ in range(width - 1):
            parent = chance.choice(family)
            length = parent.duration // 1000
            offset = chance.randrange(length // 4 + 1)
            family.append(Span(trace, chance.getrandbits(64), parent.id,
                               chance.choice(["shop", "stock", "café"]),
                               chance.choice(["load", 'say "hi"', "a,b;c", "größe"]),
                               parent.start + 1000 * offset,
                               1000 * chance.randint((length + 1) // 2, length - offset),
                               chance.random() < 0.1))
        chance.shuffle(family)
        spans += family
    return spans


def rows(spans):
    """What `spandiff spans` should say of them, as `rows_read` gives it."""
    return sorted((s.trace, s.id, s.parent, s.service, s.name, s.start, s.duration) for s in spans)


def rows_read(report):
    return sorted((int(s["trace_id"], 16), int(s["span_id"], 16), int(s["parent_id"] or "0", 16),
                   s["service"], s["name"], int(s["start"]), s["duration_ns"])
                  for s in report["spans"])


def dump(value, **more):
    return json.dumps(value, ensure_ascii=False, **(more or {"separators": (",", ":")})).encode()


def lines(values):
    return b"".join(dump(value) + b"\n" for value in values)


def grouped(spans, key):
    groups = collections.defaultdict(list)
    for span in spans:
        groups[key(span)].append(span)
    return groups


def date(ns, digits=9, between="T", zone="Z"):
    moment = datetime.datetime.fromtimestamp(ns // 10**9, datetime.timezone.utc)
    return f"{moment:%Y-%m-%d}{between}{moment:%H:%M:%S}.{ns % 10**9:09}"[:20 + digits] + zone


def hexed(number, size):
    return f"{number:0{2 * size}x}"


def in_base64(number, size):
    return base64.b64encode(number.to_bytes(size, "big")).decode()


def jaeger_span(s):
    parent = {"refType": "CHILD_OF", "traceID": hexed(s.trace, 16), "spanID": hexed(s.parent, 8)}
    tags = [{"key": "note", "type": "string", "value": f'}}]{{"id":{s.id}'}]
    return {"traceID": hexed(s.trace, 16), "spanID": hexed(s.id, 8), "flags": 1,
            "operationName": s.name, "references": [parent] * bool(s.parent),
            "startTime": s.start // 1000, "duration": s.duration // 1000,
            "tags": tags + [{"key": "error", "type": "bool", "value": True}] * s.error, "logs": []}


def jaeger_traces(spans):
    for trace, family in grouped(spans, lambda s: s.trace).items():
        names = {service: f"p{i}" for i, service in enumerate(grouped(family, lambda s: s.service))}
        yield {"traceID": hexed(trace, 16),
               "spans": [{**jaeger_span(s), "processID": names[s.service]} for s in family],
               "processes": {p: {"serviceName": name, "tags": []} for name, p in names.items()}}


def jaeger(spans, **more):
    return dump({"data": list(jaeger_traces(spans)), "total": 0, "errors": None}, **more)


def jaeger_elasticsearch(spans):
    hits = [{"_index": "jaeger-span", "_source": {
        **jaeger_span(s), "startTimeMillis": s.start // 10**6,
        "process": {"serviceName": s.service, "tags": []}}} for s in spans]
    return dump({"took": 3, "hits": {"total": {"value": len(hits)}, "hits": hits}})


def jaeger_protobuf_json(spans):
    return dump({"result": {"spans": [{
        "traceId": in_base64(s.trace, 16), "spanId": in_base64(s.id, 8), "operationName": s.name,
        "references": [{"traceId": in_base64(s.trace, 16), "spanId": in_base64(s.parent, 8)}]
        * bool(s.parent),
        "startTime": date(s.start), "duration": f"{s.duration / 1e9:.6f}s",
        "tags": [{"key": "error", "vType": "BOOL", "vBool": True}] * s.error,
        "process": {"serviceName": s.service}} for s in spans]}})


def otlp_batches(spans, spell=hexed, number=str):
    return [{"resource": {"attributes": [{"key": "service.name", "value": {"stringValue": name}}]},
             "scopeSpans": [{"scope": {"name": "test"}, "spans": [{
                 "traceId": spell(s.trace, 16), "spanId": spell(s.id, 8),
                 "parentSpanId": spell(s.parent, 8) if s.parent else "", "name": s.name,
                 "startTimeUnixNano": number(s.start),
                 "endTimeUnixNano": number(s.start + s.duration),
                 "status": {"code": 2} if s.error else {}} for s in group]}]}
            for name, group in grouped(spans, lambda s: s.service).items()]


def otlp(spans, **more):
    return dump({"resourceSpans": otlp_batches(spans)}, **more)


def otlp_lines(spans):
    return lines({"resourceSpans": otlp_batches(spans[i:i + 5])} for i in range(0, len(spans), 5))


def in_snake_case(value):
    if isinstance(value, dict):
        return {"".join(f"_{c.lower()}" if c.isupper() else c for c in key): in_snake_case(item)
                for key, item in value.items()}
    return list(map(in_snake_case, value)) if isinstance(value, list) else value


def varint(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def otlp_protobuf(spans):
    def span(s):
        return field(2, field(1, s.trace.to_bytes(16, "big")) + field(2, s.id.to_bytes(8, "big"))
                     + field(4, s.parent.to_bytes(8, "big")) * bool(s.parent)
                     + field(5, s.name.encode())
                     + struct.pack("<BQBQ", 7 << 3 | 1, s.start, 8 << 3 | 1, s.start + s.duration)
                     + field(15, bytes([3 << 3, 2])) * s.error)

    def resource(name):
        return field(1, field(1, field(1, b"service.name") + field(2, field(1, name.encode()))))

    return b"".join(field(1, resource(name) + field(2, b"".join(map(span, group))))
                    for name, group in grouped(spans, lambda s: s.service).items())


def otlp_prefixed(spans, prefix=struct.Struct(">I").pack):
    messages = (otlp_protobuf(spans[i:i + 5]) for i in range(0, len(spans), 5))
    return b"".join(prefix(len(message)) + message for message in messages)


def go_console(spans):
    return b"".join(dump({
        "Name": s.name, "SpanContext": {"TraceID": hexed(s.trace, 16), "SpanID": hexed(s.id, 8)},
        "Parent": {"TraceID": hexed(s.trace * bool(s.parent), 16), "SpanID": hexed(s.parent, 8)},
        "SpanKind": 1, "StartTime": date(s.start + 7200 * 10**9, zone="+02:00"),
        "EndTime": date(s.start + s.duration), "Attributes": None,
        "Status": {"Code": "Error" if s.error else "Unset", "Description": ""},
        "Resource": [{"Key": "service.name", "Value": {"Type": "STRING", "Value": s.service}}],
        "InstrumentationLibrary": {"Name": "test"}}, indent="\t") + b"\n" for s in spans)


def python_console(spans):
    return b"".join(dump({
        "name": s.name, "context": {"trace_id": f"0x{s.trace:032x}", "span_id": f"0x{s.id:016x}"},
        "kind": "SpanKind.INTERNAL", "parent_id": f"0x{s.parent:016x}" if s.parent else None,
        "start_time": date(s.start, 6), "end_time": date(s.start + s.duration, 6),
        "status": {"status_code": "ERROR" if s.error else "UNSET"}, "attributes": {},
        "resource": {"attributes": {"service.name": s.service}, "schema_url": ""}}, indent=4)
        + b"\n" for s in spans)


def zipkin_span(s, version=2):
    record = {"traceId": hexed(s.trace, 16), "id": hexed(s.id, 8), "name": s.name,
              **({"parentId": hexed(s.parent, 8)} if s.parent else {})}
    endpoint, start, end = {"serviceName": s.service}, s.start, s.start + s.duration
    if version == 2:
        return {**record, "timestamp": start // 1000, "duration": s.duration // 1000,
                "localEndpoint": endpoint, "tags": {"error": ""} if s.error else {}}
    return {**record, "annotations": [{"timestamp": ns // 1000, "value": what, "endpoint": endpoint}
                                      for ns, what in ((start, "sr"), (end, "ss"))],
            "binaryAnnotations": [{"key": "error", "value": "x", "endpoint": endpoint}] * s.error}


def zipkin(spans, **more):
    return dump(list(map(zipkin_span, spans)), **more)


def chrome(spans):
    pids = {service: i + 1 for i, service in enumerate(grouped(spans, lambda s: s.service))}
    events = [{"ph": "X", "name": s.name, "pid": pids[s.service], "tid": 1, "ts": s.start // 1000,
               "dur": s.duration // 1000,
               "args": {"trace_id": hexed(s.trace, 16), "span_id": hexed(s.id, 8),
                        "parent_span_id": hexed(s.parent, 8), "error": s.error}} for s in spans]
    names = [{"ph": "M", "name": "process_name", "pid": pid, "args": {"name": service}}
             for service, pid in pids.items()]
    return dump({"traceEvents": events + names})


def delimited(records, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(records)
    return text.getvalue().encode()


def table(spans, separator=","):
    header = "trace_id span_id parent_id service name start_time_unix_nano duration_us error"
    return delimited([header.split(), *(
        [hexed(s.trace, 16), hexed(s.id, 8), hexed(s.parent, 8) if s.parent else "", s.service,
         s.name, s.start, s.duration // 1000, s.error] for s in spans)], separator)


def clickhouse_row(s):
    return {"Timestamp": date(s.start, between=" ", zone=""), "TraceId": hexed(s.trace, 16),
            "SpanId": hexed(s.id, 8), "ParentSpanId": hexed(s.parent, 8) if s.parent else "",
            "TraceState": "", "SpanName": s.name, "SpanKind": "Server", "ServiceName": s.service,
            "ResourceAttributes": {"host.name": "box"}, "ScopeName": "", "ScopeVersion": "",
            "SpanAttributes": {"it's": "so"}, "Duration": s.duration,
            "StatusCode": "Error" if s.error else "Unset", "StatusMessage": "",
            **{name: [] for name in ("Events.Timestamp Events.Name Events.Attributes Links.TraceId "
                                     "Links.SpanId Links.TraceState Links.Attributes").split()}}


def clickhouse(spans, header=True):
    records = list(map(clickhouse_row, spans))
    return delimited([list(records[0])] * header + [list(row.values()) for row in records])


FORMS = {
    "jaeger": jaeger,
    "jaeger, indented": lambda spans: jaeger(spans, indent=2),
    "jaeger, sorted keys": lambda spans: jaeger(spans, sort_keys=True),
    "jaeger, a trace a line": lambda spans: lines(jaeger_traces(spans)),
    "jaeger, elasticsearch": jaeger_elasticsearch,
    "jaeger, protobuf JSON": jaeger_protobuf_json,
    "otlp": otlp,
    "otlp, lines": otlp_lines,
    "otlp, tempo": lambda spans: dump({"batches": otlp_batches(spans, in_base64)}),
    "otlp, tempo v2": lambda spans: dump({"trace": {"resourceSpans": otlp_batches(spans)}}),
    "otlp, snake case": lambda spans: dump(
        in_snake_case({"resourceSpans": otlp_batches(spans, number=int)})),
    "otlp-protobuf": otlp_protobuf,
    "otlp-protobuf, prefixed": otlp_prefixed,
    "otlp-protobuf, delimited": lambda spans: otlp_prefixed(spans, varint),
    "otlp-protobuf, gRPC": lambda spans: otlp_prefixed(spans, struct.Struct(">xI").pack),
    "otlp-protobuf, little-endian": lambda spans: otlp_prefixed(spans, struct.Struct("<I").pack),
    "otel-console, go": go_console,
    "otel-console, python": python_console,
    "zipkin": zipkin,
    "zipkin, query": lambda spans: dump([list(map(zipkin_span, family)) for family in
                                         grouped(spans, lambda s: s.trace).values()]),
    "zipkin, v1": lambda spans: dump([zipkin_span(s, 1) for s in spans]),
    "chrome": chrome,
    "table": table,
    "table, tabs": lambda spans: table(spans, "\t"),
    "table, clickhouse": clickhouse,
    "table, clickhouse without a header": lambda spans: clickhouse(spans, header=False),
    "json-table": lambda spans: lines(map(clickhouse_row, spans)),
}
