"""Search by meaning, up to 10,000 memories. The model is downloaded, and removed afterwards."""

import os
from functools import partial

from floors import python
from report import Target, p95, print_row
from rig import MEMTUI
from usage import peak_megabytes

from . import search, tools

# Loads the model and reads each line of its input, on one core.
MODEL_ALONE = """
import os, sys
os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1")
import numpy, onnxruntime, tokenizers
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(f"{sys.argv[1]}/model.onnx", options)
tokenizer = tokenizers.Tokenizer.from_file(f"{sys.argv[1]}/tokenizer.json").compile()
for line in sys.stdin:
    ids = numpy.array([tokenizer.encode(line, padding=None).ids])
    session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})
"""
_SAMPLE = 1000


def run(rig):
    if rig.large:
        return
    hub = {name: it for name, it in os.environ.items() if name.startswith(("HF_HUB", "SSL_"))}
    setup = rig.seconds([MEMTUI, "setup", "semantic", "--yes"], "", rig.environment | hub)
    try:
        measure(rig, setup)
    finally:
        rig.memtui("setup", "semantic", "--remove")


def measure(rig, setup):
    def model_alone(lines=1):
        text = "\n".join(rig.prose.sentence() for _ in range(lines))
        return rig.seconds(python(MODEL_ALONE, rig.home / "model"), text)

    # A generated memory has a description and five entries, on average.
    each = (model_alone(_SAMPLE + 1) - model_alone()) / _SAMPLE
    rig.report("Meaning: `setup semantic`", setup, "model alone", each * 6 * rig.size)

    def question():
        return rig.memtui("search", rig.prose.sentence())

    rig.compare("Meaning: `memtui search` for a sentence", question, "model alone", model_alone)
    prompt = partial(search.prompt_seconds, rig, search.own_memories(rig))
    rig.compare("Meaning: prompt hook", prompt, "model alone", model_alone, Target(500, "ms"))
    with tools.warm_server(rig) as server:
        for work, call in [
            (
                "search for a sentence",
                lambda: server.seconds("memory_search", query=rig.prose.sentence()),
            ),
            ("durable write", partial(tools.save, rig, server)),
        ]:
            rig.report(f"Meaning: warm MCP {work}, p50", tools.median_of(call), "model alone", each)
    rig.report(
        "Meaning: `memtui cleanup`", rig.memtui("cleanup"), "parse and FTS5", rig.parse_and_fts5
    )
    rig.settle()
    with rig.app() as terminal:
        typed = []
        for _ in range(10):
            terminal.press("/", rig.quiet)
            # The model answers after a pause in typing, which these keys never leave.
            typed += [terminal.press(key, 0.06) for key in rig.prose.query()]
            terminal.wait_until_quiet(0.5)
            terminal.press("\x1b", 0.2 + rig.quiet)
        rig.report_key("Meaning: keystroke to the words' results, p95", p95(typed))
        ours = peak_megabytes(terminal.process)
    with rig.empty_app() as empty:
        floor = peak_megabytes(empty.process)
    print_row(rig.size, "Meaning: peak memory of the app", ours, "empty app", floor, "MB", None)
