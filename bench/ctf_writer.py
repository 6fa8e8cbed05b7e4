"""Writes CTF traces in LTTng's layout, for the benchmark and the tests."""
import json
import pathlib
import struct
from collections.abc import Mapping, Sequence
from typing import Any

# A field's type is a letter of `struct`, "16s" for a padded text, "string" or "bytes".
Fields = Mapping[str, str]
Value = int | str | bytes
EPOCH_NS = 1_700_000_000 * 10**9
EXTENDED = 65535
PACKET_HEADER = {"magic": "I", "stream_id": "I", "stream_instance_id": "Q"}
PACKET_CONTEXT = {"timestamp_begin": "Q", "timestamp_end": "Q", "content_size": "Q",
                  "packet_size": "Q", "packet_seq_num": "Q", "events_discarded": "Q", "cpu_id": "I"}
ROLES = {
    "magic": "packet-magic-number", "stream_id": "data-stream-class-id",
    "stream_instance_id": "data-stream-id", "timestamp_begin": "default-clock-timestamp",
    "timestamp_end": "packet-end-default-clock-timestamp", "content_size": "packet-content-length",
    "packet_size": "packet-total-length", "packet_seq_num": "packet-sequence-number",
    "events_discarded": "discarded-event-record-counter-snapshot", "id": "event-record-class-id",
    "timestamp": "default-clock-timestamp",
}
COMPACT, FULL = {"timestamp": "I"}, {"id": "I", "timestamp": "Q"}
JAEGER_IDS = {"trace_id_high": "Q", "trace_id_low": "Q", "span_id": "Q"}
JAEGER = {
    "jaeger_ust:start_span": {**JAEGER_IDS, "parent_span_id": "Q", "op_name": "string"},
    "jaeger_ust:end_span": JAEGER_IDS,
}
THREAD = {"vpid": "i", "vtid": "i", "procname": "17s"}
KERNEL = {
    "sched_switch": {"prev_comm": "16s", "prev_tid": "i", "prev_prio": "i", "prev_state": "q",
                     "next_comm": "16s", "next_tid": "i", "next_prio": "i"},
    "sched_waking": {"comm": "16s", "tid": "i", "prio": "i", "target_cpu": "i"},
    "sched_wakeup": {"comm": "16s", "tid": "i", "prio": "i", "target_cpu": "i"},
    "irq_softirq_raise": {"vec": "I"},
    "irq_softirq_entry": {"vec": "I"},
    "irq_softirq_exit": {"vec": "I"},
    "syscall_entry_read": {"fd": "I", "count": "Q"},
    "syscall_exit_read": {"ret": "q", "buf": "Q"},
    "syscall_entry_futex": {"uaddr": "Q", "op": "i", "val": "I"},
    "syscall_exit_futex": {"ret": "q", "uaddr": "Q"},
    "syscall_entry_openat": {"dfd": "i", "filename": "string", "flags": "i"},
    "syscall_exit_openat": {"ret": "q"},
}


def tsdl_struct(fields: Fields, prefix: str = "_") -> str:
    members = []
    for name, kind in fields.items():
        if kind == "string":
            members.append(f"string {prefix}{name};")
        elif kind == "bytes":
            members.append(f"t_I _{name}_length; t_B {prefix}{name}[_{name}_length];")
        elif kind.endswith("s"):
            members.append(f"t_char {prefix}{name}[{kind[:-1]}];")
        else:
            clock = "_clock" if not prefix and name.startswith("timestamp") else ""
            members.append(f"t_{kind}{clock} {prefix}{name};")
    return "struct { " + " ".join(members) + " }"


class Trace:
    """One folder. `version` 1 writes its metadata in TSDL, and 2 in JSON."""

    def __init__(self, folder: pathlib.Path, events: Mapping[str, Fields],
                 context: Fields | None = None, version: int = 1, order: str = "<",
                 uuid: int = 0, **environment: str) -> None:
        self.folder, self.events, self.context, self.order = folder, events, context or {}, order
        self.ids = {name: number for number, name in enumerate(events)}
        self.environment = {"hostname": "box", "domain": "ust", **environment}
        self.uuid = uuid
        self.sequences: dict[int, int] = {}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "metadata").write_text(self.tsdl() if version == 1 else self.json())

    def tsdl(self) -> str:
        lines = ["/* CTF 1.8 */",
                 "typealias integer { size = 8; encoding = UTF8; } := t_char;"]
        lines += [f"typealias integer {{ size = {8 * struct.calcsize(kind)}; "
                  f"signed = {int(kind.islower())}; }} := t_{kind};" for kind in "BHIiQq"]
        uuid = f'uuid = "00000000-0000-0000-0000-{self.uuid:012x}"; ' if self.uuid else ""
        lines += [
            f"trace {{ major = 1; minor = 8; byte_order = {'le' if self.order == '<' else 'be'}; "
            f"{uuid}packet.header := {tsdl_struct(PACKET_HEADER, '')}; }};",
            "env { " + "".join(f'{k} = "{v}"; ' for k, v in self.environment.items()) + "};",
            f"clock {{ name = monotonic; freq = 1000000000; offset = {EPOCH_NS}; }};",
            *(f"typealias integer {{ size = {bits}; map = clock.monotonic.value; }} "
              f":= t_{kind}_clock;" for kind, bits in (("I", 32), ("Q", 64))),
            f"stream {{ id = 0; packet.context := {tsdl_struct(PACKET_CONTEXT, '')};",
            "event.header := struct { enum : t_H { compact = 0 ... 65534, extended } id;",
            f"variant <id> {{ {tsdl_struct(COMPACT, '')} compact; "
            f"{tsdl_struct(FULL, '')} extended; }} v; }};",
            f"event.context := {tsdl_struct(self.context)}; }};"]
        lines += [f'event {{ name = "{name}"; id = {self.ids[name]}; stream_id = 0; '
                  f"fields := {tsdl_struct(fields)}; }};" for name, fields in self.events.items()]
        return "\n".join(lines) + "\n"

    def json_struct(self, fields: Fields, roles: bool = False) -> dict[str, Any]:
        members: list[dict[str, Any]] = []
        for name, kind in fields.items():
            field: dict[str, Any]
            if kind == "string":
                field = {"type": "null-terminated-string"}
            elif kind == "bytes":
                members += self.json_struct({f"{name}_length": "I"})["member-classes"]
                field = {"type": "dynamic-length-blob",
                         "length-field-location": {"path": [f"{name}_length"]}}
            elif kind.endswith("s"):
                field = {"type": "static-length-string", "length": int(kind[:-1])}
            else:
                field = {"type": f"fixed-length-{'' if kind.islower() else 'un'}signed-integer",
                         "length": 8 * struct.calcsize(kind), "alignment": 8,
                         "byte-order": "little-endian" if self.order == "<" else "big-endian",
                         "roles": [ROLES[name]] if roles and name in ROLES else []}
            members.append({"name": name, "field-class": field})
        return {"type": "structure", "member-classes": members}

    def json(self) -> str:
        header = self.json_struct({"id": "H"}, True)
        header["member-classes"].append({"name": "v", "field-class": {
            "type": "variant", "selector-field-location": {"path": ["id"]},
            "options": [{"selector-field-ranges": [ids], "field-class": self.json_struct(f, True)}
                        for ids, f in (([0, EXTENDED - 1], COMPACT), ([EXTENDED] * 2, FULL))]}})
        fragments = [
            {"type": "preamble", "version": 2},
            {"type": "field-class-alias", "name": "header", "field-class": header},
            {"type": "trace-class", "environment": self.environment,
             "packet-header-field-class": self.json_struct(PACKET_HEADER, True)},
            {"type": "clock-class", "id": "monotonic", "frequency": 10**9,
             "offset-from-origin": {"seconds": EPOCH_NS // 10**9}},
            {"type": "data-stream-class", "default-clock-class-id": "monotonic",
             "packet-context-field-class": self.json_struct(PACKET_CONTEXT, True),
             "event-record-header-field-class": "header",
             "event-record-common-context-field-class": self.json_struct(self.context)},
            *({"type": "event-record-class", "id": self.ids[name], "name": name,
               "payload-field-class": self.json_struct(fields)}
              for name, fields in self.events.items())]
        return "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in fragments)

    def pack(self, fields: Fields, values: Sequence[Value]) -> bytes:
        out = b""
        for kind, given in zip(fields.values(), values, strict=True):
            value = given.encode(errors="surrogateescape") if isinstance(given, str) else given
            if isinstance(value, bytes) and kind == "string":
                out += value + b"\0"
            elif isinstance(value, bytes) and kind == "bytes":
                out += struct.pack(self.order + "I", len(value)) + value
            else:
                out += struct.pack(self.order + kind, value)
        return out

    def encode(self, events: Sequence[Sequence[Any]]) -> bytes:
        """Each event is (time, name, the context's values..., its own values...)."""
        parts, last, split = [], events[0][0], len(self.context)
        for time, name, *values in events:
            if 0 <= time - last < 2**32:
                parts.append(struct.pack(self.order + "HI", self.ids[name], time % 2**32))
            else:
                parts.append(struct.pack(self.order + "HIQ", EXTENDED, self.ids[name], time))
            parts += [self.pack(self.context, values[:split]),
                      self.pack(self.events[name], values[split:])]
            last = time
        return b"".join(parts)

    def add_packet(self, cpu: int, begin: int, end: int, body: bytes, discarded: int = 0) -> None:
        sequence = self.sequences.get(cpu, 0)
        self.sequences[cpu] = sequence + 1
        fields = {**PACKET_HEADER, **PACKET_CONTEXT}
        bits = 8 * (struct.calcsize("<" + "".join(fields.values())) + len(body))
        with (self.folder / f"channel_{cpu}").open("ab") as out:
            out.write(self.pack(fields, [0xC1FC1FC1, 0, cpu, begin, end, bits, bits, sequence,
                                         discarded, cpu]) + body)

    def add(self, events: Sequence[Sequence[Any]], cpu: int = 0, discarded: int = 0) -> "Trace":
        """Adds one packet. `discarded` is the stream's running count."""
        self.add_packet(cpu, events[0][0], events[-1][0], self.encode(events), discarded)
        return self
