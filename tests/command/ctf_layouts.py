"""Random event layouts: each as TSDL and as CTF 2, with bits that fit it and the text they mean."""
import itertools
import json


class Bits:
    def __init__(self, big):
        self.big, self.bits = big, []

    def align(self, bits):
        self.bits += [0] * (-len(self.bits) % bits)

    def put(self, value, size):
        bits = [value >> i & 1 for i in range(size)]
        self.bits += reversed(bits) if self.big else bits

    def bytes(self):
        self.align(8)
        return bytes(sum(bit << (7 - i if self.big else i)
                         for i, bit in enumerate(self.bits[at:at + 8]))
                     for at in range(0, len(self.bits), 8))


class Integer:
    def __init__(self, chance, big, size=None):
        self.size = size or chance.choice([1, 3, 8, 13, 16, 27, 32, 33, 57, 63, 64])
        self.align = chance.choice([1, 1, 8, 8, 16, 64])
        self.signed = not size and chance.random() < 0.5
        self.tsdl = (f"integer {{ size = {self.size}; align = {self.align}; "
                     f"signed = {str(self.signed).lower()}; }}")
        self.json = {"type": f"fixed-length-{'' if self.signed else 'un'}signed-integer",
                     "length": self.size, "alignment": self.align,
                     "byte-order": "big-endian" if big else "little-endian"}

    def write(self, chance, out, value=None):
        value = chance.getrandbits(self.size) if value is None else value
        out.align(self.align)
        out.put(value, self.size)
        return str(value - (value >> self.size - 1 << self.size if self.signed else 0))


class String:
    align, tsdl, json = 8, "string", {"type": "null-terminated-string"}

    def write(self, chance, out):
        text = "".join(chance.choices("abc xyz", k=chance.randrange(6)))
        out.align(8)
        for letter in text + "\0":
            out.put(ord(letter), 8)
        return f'"{text}"'


class Structure:
    """Its members are plain, arrays, sequences after their length, or variants after their tag."""

    def __init__(self, chance, big, names, depth=0):
        def inner():
            kind = chance.choice([Integer, Integer, String, Structure][:4 - (depth >= 2)])
            return (String() if kind is String else Integer(chance, big) if kind is Integer
                    else Structure(chance, big, names, depth + 1))

        self.members = [(chance.choice(["plain", "plain", "array", "sequence", "variant"]),
                         f"f{next(names)}", Integer(chance, big, 5), inner(), inner())
                        for _ in range(chance.randrange(1, 5))]
        parts = [self.declare(*member) for member in self.members]
        self.align = max(part[2] for part in parts)
        self.tsdl = "struct { " + " ".join(part[0] for part in parts) + " }"
        self.json = {"type": "structure", "member-classes": [
            {"name": name, "field-class": kind} for part in parts for name, kind in part[1]]}

    @staticmethod
    def declare(shape, name, key, one, other):
        where = {"path": [name + "k"]}
        if shape == "plain":
            return f"{one.tsdl} {name};", [(name, one.json)], one.align
        if shape == "array":
            return f"{one.tsdl} {name}[2];", [(name, {
                "type": "static-length-array", "length": 2, "element-field-class": one.json
            })], one.align
        if shape == "sequence":
            return f"{key.tsdl} {name}k; {one.tsdl} {name}[{name}k];", [
                (name + "k", key.json),
                (name, {"type": "dynamic-length-array", "length-field-location": where,
                        "element-field-class": one.json})], max(key.align, one.align)
        return (f"enum : {key.tsdl} {{ p = 0 ... 15, q = 16 ... 31 }} {name}k; "
                f"variant <{name}k> {{ {one.tsdl} p; {other.tsdl} q; }} {name};"), [
            (name + "k", {**key.json, "mappings": {"p": [[0, 15]], "q": [[16, 2**64 - 1]]}}),
            (name, {"type": "variant", "selector-field-location": where, "options": [
                {"selector-field-ranges": [[0, 15]], "field-class": one.json},
                {"selector-field-ranges": [[16, 31]], "field-class": other.json}]})], key.align

    def write(self, chance, out):
        out.align(self.align)
        shown = []
        for shape, name, key, one, other in self.members:
            if shape == "plain":
                shown.append(f"{name}={one.write(chance, out)}")
            elif shape == "variant":
                tag = chance.randrange(32)
                key.write(chance, out, tag)
                shown.append(f"{name}k={'pq'[tag // 16]} "
                             f"{name}={(one, other)[tag // 16].write(chance, out)}")
            else:
                count = 2 if shape == "array" else chance.randrange(4)
                if shape == "sequence":
                    shown.append(f"{name}k={key.write(chance, out, count)}")
                out.align(one.align)
                shown.append(f"{name}=[{' '.join(one.write(chance, out) for _ in range(count))}]")
        return "{" + " ".join(shown) + "}"


def random_trace(chance, big, kinds, events):
    """Returns the metadata in both languages, a stream, and each event's fields as text."""
    layouts = [Structure(chance, big, itertools.count()) for _ in range(kinds)]
    number, size = Integer(chance, big, 8), Integer(chance, big, 32)
    out, texts = Bits(big), []
    size.write(chance, out, 0)
    out.put(0, 32)
    for _ in range(events):
        kind = chance.randrange(kinds)
        number.write(chance, out, kind)
        texts.append(layouts[kind].write(chance, out)[1:-1])
    sizes = Bits(big)
    sizes.put(len(out.bits), 32)
    sizes.put(8 * len(out.bytes()), 32)
    word = "integer { size = 32; }"
    tsdl = ("/* CTF 1.8 */\n"
            f"trace {{ major = 1; minor = 8; byte_order = {'be' if big else 'le'}; }};\n"
            f"stream {{ packet.context := struct {{ {word} content_size; {word} packet_size; }};\n"
            f"event.header := struct {{ {number.tsdl} id; }}; }};\n")
    tsdl += "".join(f'event {{ name = "e"; id = {i}; fields := {layout.tsdl}; }};\n'
                    for i, layout in enumerate(layouts))

    def with_roles(kind, *roles):
        return {"type": "structure", "member-classes": [
            {"name": role, "field-class": {**kind, "roles": [role]}} for role in roles]}

    fragments = [
        {"type": "preamble", "version": 2},
        {"type": "data-stream-class",
         "packet-context-field-class": with_roles({**size.json, "alignment": 8},
                                                  "packet-content-length", "packet-total-length"),
         "event-record-header-field-class": with_roles(number.json, "event-record-class-id")},
        *({"type": "event-record-class", "id": i, "name": "e", "payload-field-class": layout.json}
          for i, layout in enumerate(layouts))]
    metadata = {1: tsdl, 2: "".join(f"\x1e{json.dumps(f)}\n" for f in fragments)}
    return metadata, sizes.bytes() + out.bytes()[8:], texts
