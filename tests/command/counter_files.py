"""One small recording, written the way each tool would."""
import datetime
import json
import random

START = datetime.datetime(2026, 3, 4, 23, 59, 50, tzinfo=datetime.timezone.utc)
COUNT = 16
TIMES = [START + datetime.timedelta(seconds=2 * n) for n in range(COUNT)]  # over midnight
_rng = random.Random(1)
X, Y = ([_rng.randrange(1, 400) / 4 for _ in range(COUNT)] for _ in range(2))
ROWS = list(zip(TIMES, X, Y))
BANNER = "Linux 6.1.0 (box) \t03/04/2026 \t_x86_64_\t(2 CPU)\n\n"


def wide(columns, start=1772668790, step=1):
    """A table from {name: values}."""
    rows = [",".join(map(str, [start + n * step, *values]))
            for n, values in enumerate(zip(*columns.values()))]
    return "\n".join([",".join(["time", *columns]), *rows, ""])


def each(pattern):
    return "".join(pattern.format(t=t, x=x, y=y, n=n + 1, epoch=int(t.timestamp())) + "\n"
                   for n, (t, x, y) in enumerate(ROWS))


def sar(clock="%H:%M:%S", average="Average:"):
    def section(header, row):
        return (f"{START - datetime.timedelta(seconds=2):{clock}} {header}\n"
                + each("{t:" + clock + "} " + row) + f"{average} {row.format(x=1, y=1)}\n\n")

    return (BANNER + f"{START:{clock}}  LINUX RESTART\t(2 CPU)\n\n"
            + section("CPU %usr", "all {x:.2f}") + section("DEV tps", "sda {y:.2f}"))


def sadf_json():
    samples = [{"timestamp": {"date": f"{t:%F}", "time": f"{t:%T}", "utc": 1, "interval": 2},
                "cpu-load": [{"cpu": "all", "usr": x}], "disk": [{"disk-device": "sda", "tps": y}]}
               for t, x, y in ROWS]
    return json.dumps({"sysstat": {"hosts": [{"nodename": "box", "statistics": samples}]}})


def prometheus():
    totals = [2 * sum(Y[:n + 1]) for n in range(COUNT)]
    result = [{"metric": {"__name__": name, "job": "a"},
               "values": [[t.timestamp(), str(v)] for t, v in zip(TIMES, values)]}
              for name, values in (("load", X), ("io_total", totals))]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})


SAR = ("%usr[all]", "tps[sda]")
VMSTAT = "--procs-- ---memory--- --cpu--\n r  b swpd free us{}\n"
# The text, the names that X and Y get, and whether it says when it was recorded.
FORMS = {
    "sar": (sar(), SAR, True),
    "sar-am-pm": (sar("%I:%M:%S %p"), SAR, True),
    "sar-german": (BANNER.replace("03/04/2026", "04.03.2026")
                   + sar(average="Durchschn.:")[len(BANNER):].replace(".", ","), SAR, True),
    "sadf": ("box;-1;2026-03-04 23:00:00 UTC;LINUX-RESTART\t(2 CPU)\n"
             "# hostname;interval;timestamp;CPU;%usr\n" + each("box;2;{t:%F %T} UTC;-1;{x}")
             + "# hostname;interval;timestamp;DEV;tps\n" + each("box;2;{t:%F %T} UTC;sda;{y}"),
             SAR, True),
    "sadf-json": (sadf_json(), SAR, True),
    "iostat": (BANNER + each("avg-cpu: %usr\n {x}\n\nDevice tps\nsda {y}\n"), SAR, False),
    "iostat-t": (BANNER + each("{t:%m/%d/%Y %I:%M:%S %p}\navg-cpu: %usr\n {x}\n\n"
                               "Device: tps\nsda {y}\n"), SAR, True),
    "pidstat": (BANNER + each("# Time UID PID %usr CPU Command\n {epoch} 0 7 {x} 1 web -p 80\n"
                              " {epoch} 0 8 {y} 0 db\n"),
                ("%usr[7 web -p 80]", "%usr[8 db]"), True),
    "vmstat": (each(VMSTAT.format("") + " 0 0 0 {x} {y}"), ("free", "us"), False),
    "vmstat-t": (VMSTAT.format(" UTC") + each(" 0 0 0 {x} {y} {t:%F %T}"), ("free", "us"), True),
    "perf-stat": (each("  {n}.000100200,{x},msec,task-clock,1000,100.00,1.0,CPUs utilized\n"
                       "  {n}.000100200,,,,,,0.5,stalled cycles per insn\n"
                       "  {n}.000100200,{y},,cpu/event=1,umask=2/,1000,100.00,,"),
                  ("task-clock", "cpu/event=1,umask=2/"), False),
    "perf-stat-cores": (each("{n}.000100200;S0-D0-C0;2;{x};;cycles;1000;100.00;;\n"
                             "{n}.000100200;S0-D0-C1;2;{y};;cycles;1000;100.00;;"),
                        ("cycles[S0-D0-C0]", "cycles[S0-D0-C1]"), False),
    "prometheus": (prometheus(), ('load{job="a"}', 'io_total{job="a"}'), True),
    "perfmon-tsv": ('"(PDH-TSV 4.0) (UTC)(0)"\t"\\\\H\\A\\x"\t"\\\\H\\A\\y"\n'
                    + each('"{t:%m/%d/%Y %T}.000"\t"{x}"\t"{y}"'),
                    ("\\\\H\\A\\x", "\\\\H\\A\\y"), True),
    "wide": (wide({"x": X, "y": Y}, int(START.timestamp()), 2), ("x", "y"), True),
    "day-first": ("Date;Time;x;y\n" + each("{t:%d/%m/%Y};{t:%T};{x};{y}").replace(".", ","),
                  ("x", "y"), True),
    "newest-first": ("ts,x,y\n" + "".join(each("{epoch}000,{x},{y}").splitlines(True)[::-1]),
                     ("x", "y"), True),
    "time-of-day": (each("time,x,y\n{t:%T},{x},{y}"), ("x", "y"), False),
    "long": ("metric,timestamp,value\n" + each("x,{t:%FT%TZ},{x}") + each("y,{t:%FT%TZ},{y}"),
             ("x", "y"), True),
    "long-by-number": ("time,cpu,busy\n" + each("{epoch},0,{x}\n{epoch},1,{y}"),
                       ("busy[0]", "busy[1]"), True),
}
