"""Writes one list of tracepoints in each form that ftrace and perf give it.

An event is (time_ns, cpu, tid, name, fields). Run as a script, this renews the fuzz seeds.
"""
import pathlib
import struct
import zlib

PAGE = 4096
WALL_OFFSET = 1_700_000_000_000_000_000
NAMES = {10: "web app", 11: "holder", 20: "hog"}
LETTERS = {0: "R", 256: "R+", 1: "S", 2: "D", 16: "X"}

# name: id, system, fields as (declaration, struct code), and the kernel's way of printing them
TRACEPOINTS = {
    "print": (5, "ftrace", [("unsigned long ip", "Q"), ("char buf[]", "0s")], "{buf}"),
    "sched_switch": (
        301, "sched",
        [("char prev_comm[16]", "16s"), ("pid_t prev_pid", "i"), ("int prev_prio", "i"),
         ("long prev_state", "q"), ("char next_comm[16]", "16s"), ("pid_t next_pid", "i"),
         ("int next_prio", "i")],
        "prev_comm={prev_comm} prev_pid={prev_pid} prev_prio=120 prev_state={letter} ==> "
        "next_comm={next_comm} next_pid={next_pid} next_prio=120"),
    "sched_wakeup": (
        302, "sched",
        [("char comm[16]", "16s"), ("pid_t pid", "i"), ("int prio", "i"), ("int target_cpu", "i")],
        "comm={comm} pid={pid} prio=120 target_cpu=000"),
    "irq_handler_entry": (303, "irq", [("int irq", "i"), ("__data_loc char[] name", "I")],
                          "irq={irq} name={name}"),
    "irq_handler_exit": (304, "irq", [("int irq", "i"), ("int ret", "i")], "irq={irq} ret=handled"),
    "sys_enter": (305, "raw_syscalls", [("long id", "q"), ("unsigned long args[6]", "48s")],
                  "NR {id} (0, 0, 0, 0, 0, 0)"),
    "sys_exit": (306, "raw_syscalls", [("long id", "q"), ("long ret", "q")], "NR {id} = {ret}"),
}


def switch(time_ns, cpu, old, state, new):
    return (time_ns, cpu, old, "sched_switch",
            dict(prev_comm=NAMES.get(old, "swapper"), prev_pid=old, prev_state=state,
                 next_comm=NAMES.get(new, "swapper"), next_pid=new))


def wake(time_ns, cpu, tid, woken):
    return (time_ns, cpu, tid, "sched_wakeup", dict(comm=NAMES[woken], pid=woken))


def enter(time_ns, cpu, tid, number):
    return (time_ns, cpu, tid, "sys_enter", dict(id=number))


def leave(time_ns, cpu, tid, number, result=0):
    return (time_ns, cpu, tid, "sys_exit", dict(id=number, ret=result))


def mark(time_ns, cpu, tid, text):
    return (time_ns, cpu, tid, "print", dict(buf=text))


def at(microseconds):
    return 5_000_000_000 + microseconds * 1000


def story(futex=202, fsync=74):
    """Thread 10 from at(100) to at(300_000). STORY has what it did, worked out by hand."""
    return [
        switch(at(0), 0, 0, 0, 10),
        switch(at(1), 1, 0, 0, 11),
        mark(at(2), 1, 11, f"clock_sync: realtime_ns={WALL_OFFSET + at(2)} monotonic_ns={at(2)}"),
        enter(at(200), 0, 10, futex),
        switch(at(210), 0, 10, 1, 20),
        enter(at(1200), 1, 11, futex),
        wake(at(1210), 1, 11, 10),
        leave(at(1220), 1, 11, futex, 1),
        switch(at(1510), 0, 20, 256, 10),
        leave(at(1520), 0, 10, futex),
        enter(at(1600), 0, 10, fsync),
        switch(at(1650), 0, 10, 2, 0),
        (at(201_640), 0, 0, "irq_handler_entry", dict(irq=9, name="nvme0q1")),
        wake(at(201_650), 0, 0, 10),
        (at(201_660), 0, 0, "irq_handler_exit", dict(irq=9)),
        switch(at(201_670), 0, 0, 0, 10),
        leave(at(201_700), 0, 10, fsync, -5),
        (at(250_000), 0, 10, "irq_handler_entry", dict(irq=4, name="ttyS0")),
        (at(250_007), 0, 10, "irq_handler_exit", dict(irq=4)),
        switch(at(300_100), 0, 10, 1, 0),
    ]


STORY = {
    "states_ns": {"user": 98_473_000, "syscall": 100_000, "interrupted": 7_000, "wait_cpu": 320_000,
                  "blocked": 201_000_000, "wait_fork": 0, "unknown": 0},
    "blocked_ns": {"lock": 1_000_000, "disk": 200_000_000},
    "syscalls": {"futex": (1, 1_320_000, 0), "fsync": (1, 200_100_000, 1)},
}


# ---- Text ----

def printed(name, fields):
    return TRACEPOINTS[name][3].format(letter=LETTERS.get(fields.get("prev_state")), **fields)


def ftrace_text(events):
    return "# tracer: nop\n#\n" + "".join(
        f"{NAMES.get(tid, '<idle>'):>16}-{tid:<7} [{cpu:03}] d..2. {ns / 1e9:12.6f}: "
        f"{'tracing_mark_write' if name == 'print' else name}: {printed(name, fields)}\n"
        for ns, cpu, tid, name, fields in events)


def perf_text(events):
    return (f"# ========\n# hostname : box\n# arch : x86_64\n# reference time: 2023-11-14 = "
            f"{WALL_OFFSET // 10**9 + 1}.000000 (TOD) = 1.000000000 (monotonic)\n#\n") + "".join(
        f"{NAMES.get(tid, 'swapper'):>16} {tid:5} [{cpu:03}] {ns / 1e9:14.9f}: "
        f"{TRACEPOINTS[name][1]}:{name}: {printed(name, fields)}\n"
        for ns, cpu, tid, name, fields in events)


# ---- Bytes ----

def field_name(declaration):
    return declaration.split()[-1].split("[")[0]


def description(name):
    number, _, fields, _ = TRACEPOINTS[name]
    common = [("unsigned short common_type", "H"), ("unsigned char common_flags", "B"),
              ("unsigned char common_preempt_count", "B"), ("int common_pid", "i")]
    text, offset = f"name: {name}\nID: {number}\nformat:\n", 0
    for declaration, code in common + fields:
        size = struct.calcsize(code)
        text += (f"\tfield:{declaration};\toffset:{offset};\tsize:{size};"
                 f"\tsigned:{int(code in 'iq')};\n" + "\n" * (declaration == common[-1][0]))
        offset += size
    return (text + '\nprint fmt: ""\n').encode()


def payload(tid, name, values):
    number, _, fields, _ = TRACEPOINTS[name]
    fixed, tail = struct.pack("<HBBi", number, 0, 0, tid), b""
    for declaration, code in fields:
        value = values.get(field_name(declaration), "" if "s" in code else 0)
        if "__data_loc" in declaration or code == "0s":
            tail = value.encode() + b"\0"
            value = "" if code == "0s" else len(tail) << 16 | len(fixed) + 4
        fixed += struct.pack("<" + code, value.encode() if "s" in code else value)
    return fixed + tail + bytes(-len(fixed + tail) % 4)


def sized(data, code="Q"):
    return struct.pack("<" + code, len(data)) + data


def preamble(version):
    return b"\x17\x08\x44tracing" + version + b"\0" + struct.pack("<BBI", 0, 8, PAGE)


def format_sections():
    page = (b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
            b"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
            b"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
            b"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n")
    others = [name for name in TRACEPOINTS if name != "print"]
    return (b"header_page\0" + sized(page) + b"header_event\0" + sized(b""),
            struct.pack("<I", 1) + sized(description("print")),
            struct.pack("<I", len(others)) + b"".join(
                TRACEPOINTS[name][1].encode() + b"\0\1\0\0\0" + sized(description(name))
                for name in others))


def pages(events, cpu, lost=None):
    """`lost` maps the time of an event to the number that were dropped just before it."""
    made = []
    for ns, _, tid, name, fields in (event for event in events if event[1] == cpu):
        data = payload(tid, name, fields)
        if not made or ns in (lost or {}) or len(made[-1][1]) + len(data) > PAGE - 48:
            made.append([ns, b"", (lost or {}).get(ns)])
            last = ns
        delay, last = ns - last, ns
        if delay >> 27:
            made[-1][1] += struct.pack("<II", 30 | delay % 2**27 << 5, delay >> 27)
            delay = 0
        made[-1][1] += (struct.pack("<I", len(data) // 4 | delay << 5) if len(data) <= 112
                        else struct.pack("<II", delay << 5, len(data) + 4)) + data
    return b"".join(
        (struct.pack("<QQ", ns, len(data) | (3 << 30 if count else 0)) + data
         + struct.pack("<Q", count or 0)).ljust(PAGE, b"\0") for ns, data, count in made)


def option(number, data):
    return struct.pack("<H", number) + sized(data, "I")


def command_lines():
    return sized("".join(f"{tid} {name}\n" for tid, name in NAMES.items()).encode())


def trace_dat_6(events, lost=None, machine=b"x86_64"):
    head = (preamble(b"6") + b"".join(format_sections()) + bytes(8) + command_lines()
            + struct.pack("<I", 2) + b"options  \0" + option(5, b"Linux box 6.1.0 %s\0" % machine)
            + b"\0\0flyrecord\0")
    start = (len(head) + 32 + PAGE) // PAGE * PAGE
    first, second = pages(events, 0, lost), pages(events, 1, lost)
    head += struct.pack("<4Q", start, len(first), start + len(first), len(second))
    return head.ljust(start, b"\0") + first + second


def trace_dat_7(events, compressed=True):
    def pack(data):
        packed = zlib.compress(data)
        return struct.pack("<II", len(packed), len(data)) + packed if compressed else data

    def section(number, data, flags=int(compressed)):
        return struct.pack("<HHI", number, flags, 0) + sized(data)

    head = preamble(b"7") + (b"zlib" if compressed else b"none") + b"\0\0"
    body, options = b"", option(5, b"Linux box 6.1.0 x86_64\0")
    start = len(head) + 8
    for number, data in zip((16, 17, 18, 21), (*format_sections(), command_lines())):
        options += option(number, struct.pack("<Q", start + len(body)))
        body += section(number, pack(data))
    places, data = struct.pack("<Q", start + len(body)) + b"\0mono\0", b""
    places += struct.pack("<II", PAGE, 2)
    for cpu in range(2):
        stored = b"\1\0\0\0" * compressed + pack(pages(events, cpu))
        places += struct.pack("<IQQ", cpu, start + len(body) + 16 + len(data), len(stored))
        data += stored
    body += section(3, data)
    options += option(3, places) + option(0, bytes(8))
    return head + struct.pack("<Q", start + len(body)) + body + section(0, options, 0)


def perf_pipe(events, lost=None):
    """As `perf record -o -` writes it: one CPU's events, then the other's."""
    def record(kind, body):
        body += bytes(-len(body) % 8)
        return struct.pack("<IHH", kind, 0, len(body) + 8) + body

    def feature(number, data):
        return record(80, struct.pack("<Q", number) + data)

    tid_time_cpu_raw, sample_id_all = 2 | 4 | 128 | 1024, 1 << 18
    tracing = preamble(b"0.6") + b"".join(format_sections()) + bytes(16)
    tracing += bytes(-len(tracing) % 8)
    out = (b"PERFILE2" + struct.pack("<Q", 16)
           + record(64, struct.pack("<II5Q16x", 2, 64, 301, 1, tid_time_cpu_raw, 0, sample_id_all))
           + feature(3, sized(b"box\0", "I")) + feature(6, sized(b"x86_64\0\0", "I"))
           + feature(29, struct.pack("<IIQQ", 1, 1, WALL_OFFSET + 7, 7))
           + record(66, struct.pack("<I", len(tracing))) + tracing)
    for ns, cpu, tid, name, fields in sorted(events, key=lambda event: event[1]):
        context = struct.pack("<iiQQ", 10 if tid == 11 else tid, tid, ns, cpu)
        if ns in (lost or {}):
            out += record(2, struct.pack("<QQ", 0, lost[ns]) + context)
        out += record(9, context + sized(payload(tid, name, fields), "I"))
    return out


FORMS = {
    "ftrace": lambda events: ftrace_text(events).encode(),
    "perf-script-events": lambda events: perf_text(events).encode(),
    "perf-events": perf_pipe,
    "trace-cmd": trace_dat_7,
    "trace-cmd plain": lambda events: trace_dat_7(events, compressed=False),
    "trace-cmd six": trace_dat_6,
}

if __name__ == "__main__":
    seeds = pathlib.Path(__file__).resolve().parents[1] / "fuzz" / "seeds"
    slices = [mark(at(300_200), 1, 11, "B|10|draw"), mark(at(300_300), 1, 11, "E|10")]
    for form, write in FORMS.items():
        (seeds / form.split()[0] / form.replace(" ", "-")).write_bytes(write(story() + slices))
