"""Writes a Llama of random weights as GGUF: enough for a real server to speak its protocol."""
import random
import struct

WIDTH, HIDDEN, ALIGNMENT = 32, 64, 32
UINT32, INT32, FLOAT32, STRING, ARRAY = 4, 5, 6, 8, 9
NORMAL, UNKNOWN, CONTROL, BYTE = 1, 2, 3, 6
WORDS = "the disk was slow and then requests failed log1:2 log1:9999 UserNameAa1".split()


def encode(kind, value):
    if kind == STRING:
        return struct.pack("<Q", len(value.encode())) + value.encode()
    if kind == ARRAY:
        inner, items = value
        return struct.pack("<IQ", inner, len(items)) + b"".join(encode(inner, i) for i in items)
    return struct.pack({UINT32: "<I", INT32: "<i", FLOAT32: "<f"}[kind], value)


def write_model(path):
    rng = random.Random(1)
    tokens = [("<unk>", UNKNOWN), ("<s>", CONTROL), ("</s>", CONTROL)]
    tokens += [(f"<0x{byte:02X}>", BYTE) for byte in range(256)]
    tokens += [("\u2581" + word, NORMAL) for word in ["", *WORDS]]
    facts = {
        "general.architecture": (STRING, "llama"),
        "llama.context_length": (UINT32, 16384),
        "llama.embedding_length": (UINT32, WIDTH),
        "llama.feed_forward_length": (UINT32, HIDDEN),
        "llama.block_count": (UINT32, 1),
        "llama.attention.head_count": (UINT32, 1),
        "llama.attention.layer_norm_rms_epsilon": (FLOAT32, 1e-5),
        "tokenizer.ggml.model": (STRING, "llama"),
        "tokenizer.ggml.tokens": (ARRAY, (STRING, [text for text, _ in tokens])),
        "tokenizer.ggml.scores": (ARRAY, (FLOAT32, [0] * len(tokens))),
        "tokenizer.ggml.token_type": (ARRAY, (INT32, [kind for _, kind in tokens])),
    }
    shapes = {"token_embd": (WIDTH, len(tokens)), "output": (WIDTH, len(tokens)),
              "output_norm": (WIDTH,), "blk.0.attn_norm": (WIDTH,), "blk.0.ffn_norm": (WIDTH,),
              "blk.0.ffn_gate": (WIDTH, HIDDEN), "blk.0.ffn_up": (WIDTH, HIDDEN),
              "blk.0.ffn_down": (HIDDEN, WIDTH),
              **{f"blk.0.attn_{part}": (WIDTH, WIDTH) for part in ("q", "k", "v", "output")}}
    head = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(facts))
    for key, (kind, value) in facts.items():
        head += encode(STRING, key) + encode(UINT32, kind) + encode(kind, value)
    data = b""
    for name, shape in shapes.items():
        count = shape[0] * (shape[1] if shape[1:] else 1)
        weights = [rng.gauss(0, 0.1) if shape[1:] else 1 for _ in range(count)]
        # Every token leans one way, and only words answer to that: the reply is text, not bytes.
        if name == "token_embd":
            weights[::WIDTH] = [3] * len(tokens)
        elif name == "output":
            weights[::WIDTH] = [5 * (kind == NORMAL) for _, kind in tokens]
        head += encode(STRING, f"{name}.weight")
        head += struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, len(data))
        data += struct.pack(f"<{count}f", *weights)
    path.write_bytes(head + bytes(-len(head) % ALIGNMENT) + data)
