"""Small inputs for the screens' tests, whose figures can be worked out by hand.

A ride request has the root `GET /ride`, which calls `find-driver` and then `route`; `route` calls
`cache`, which takes 1 ms. Request i of a side has the trace id f"{first_id + i:08x}" twice over.
"""
import json

from conftest import EXAMPLES

BEGIN_US = 1_700_000_000_000_000  # 22:13:20 UTC
DEMO = [EXAMPLES / "recordings" / f"tiny-{name}.tar.zst" for name in ("base", "lock")]


def trace_id(number):
    return f"{number:08x}" * 2


def request(number, start_us, calls, root="GET /ride", tags=None):
    """`calls` has (service, name, parent's place or None, offset, length), in microseconds."""
    calls = [("web", root, None, 0, max(c[3] + c[4] for c in calls) + 1000), *calls]
    trace = trace_id(number)
    spans = [{
        "traceID": trace, "spanID": f"{place + 1:016x}", "operationName": name,
        "references": [] if parent is None else
        [{"refType": "CHILD_OF", "traceID": trace, "spanID": f"{parent + 1:016x}"}],
        "startTime": BEGIN_US + start_us + offset, "duration": length, "processID": service,
        "tags": [{"key": k, "value": v} for k, v in (tags or {}).items() if parent is None],
        "logs": [{"timestamp": BEGIN_US + start_us + offset + 250,
                  "fields": [{"key": "event", "value": "cache miss"}]}] if name == "cache" else [],
    } for place, (service, name, parent, offset, length) in enumerate(calls)]
    return {"traceID": trace, "spans": spans,
            "processes": {call[0]: {"serviceName": call[0]} for call in calls}}


def ride(number, second, find_us, route_us=3000, **more):
    """Takes find_us + route_us + 1 ms."""
    return request(number, second * 1_000_000,
                   [("drivers", "find-driver", 0, 0, find_us),
                    ("maps", "route", 0, find_us, route_us),
                    ("maps", "cache", 2, find_us, 1000)], **more)


def rides(first_id, find_us, count=40, **more):
    """A second apart. Their `find-driver` varies by 195 µs either way, around `find_us`."""
    return [ride(first_id + i, i, find_us + 10 * i - 5 * (count - 1), **more) for i in range(count)]


def save(path, requests):
    path.write_text(json.dumps({"data": requests}))
    return path


def pair(folder):
    """6 ms against 12 ms, since `find-driver` goes from 2 to 8 ms."""
    return (save(folder / "before.json", rides(0xa0000000, 2000)),
            save(folder / "after.json", rides(0xb0000000, 8000)))
