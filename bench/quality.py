"""Measure what search and recall find, through the store's own interface.

python bench/quality.py locomo FILE             LoCoMo's JSON, which is not distributed here
python bench/quality.py labelled FOLDER FILE    folders of memories, and queries in JSON Lines

A query is {"kind": ..., "query": ..., "relevant": [paths inside FOLDER]}. With --model, each
figure is measured again with search by meaning.
"""

import argparse
import json
import os
import re
import shutil
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from memtui.store import Store

TOP = 5
TURN = re.compile(r"D\d+:\d+")


@contextmanager
def scratch_store():
    with TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch  # so that no real agent's folder is discovered
        with Store.open(Path(scratch, "home")) as store:
            yield store


def each_search(store, model):
    yield "words"
    if model:
        store.settings.use_model(model)
        store.meaning.build()
        yield "meaning"


def conversation_memories(conversation):
    """For facts and for turns: each memory's text, with the turns that it covers."""
    sessions = [it for it in conversation["conversation"].values() if isinstance(it, list)]
    observed = [it for day in conversation["observation"].values() for it in day.values()]
    return {
        "facts": [(text, {*TURN.findall(str(ids))}) for it in observed for text, ids in it],
        "turns": [
            (f"{turn['speaker']}: {turn['text']}", {turn["dia_id"]})
            for session in sessions
            for turn in session
        ],
    }


def locomo(arguments):
    shares = defaultdict(list)
    for conversation in json.loads(arguments.file.read_text()):
        units = conversation_memories(conversation)
        known = {turn for _, turns in units["turns"] for turn in turns}
        questions = [
            (it["question"], evidence)
            for it in conversation["qa"]
            if it["category"] < 5 and (evidence := known & {*TURN.findall(str(it["evidence"]))})
        ]
        for unit, memories in units.items():
            with scratch_store() as store:
                for number, (text, _) in enumerate(memories):
                    Path(store.home.memories, f"m{number}.md").write_text(f"{text}\n")
                for search in each_search(store, arguments.model):
                    for question, evidence in questions:
                        hits = store.search(question, TOP)
                        covered = {turn for hit in hits for turn in memories[int(hit.ref[1:])][1]}
                        shares[unit, search].append(len(evidence & covered) / len(evidence))
    print(f"| Memories | Search | Questions | Recall@{TOP} |\n|---|---|---|---|")
    for (unit, search), found in shares.items():
        print(f"| {unit} | {search} | {len(found)} | {100 * fmean(found):.1f} |")


def labelled(arguments):
    queries = [json.loads(line) for line in arguments.file.read_text().splitlines()]
    found, given = defaultdict(list), defaultdict(list)
    with scratch_store() as store:
        root = Path(shutil.copytree(arguments.folder, Path(os.environ["HOME"], "folders")))
        for folder in sorted(it for it in root.iterdir() if it.is_dir()):
            store.settings.attach(str(folder), None, None, share=True)
        hits = {Path(hit.path): hit for hit in store.search("", None)}
        for search in each_search(store, arguments.model):
            for it in queries:
                wanted = [hits[root / path] for path in it["relevant"] if root / path in hits]
                refs, kinds = {hit.ref for hit in wanted}, [it["kind"], "all"]
                recalled = store.recall.for_prompt(it["query"], wanted[0].project if refs else "")
                if not it["relevant"]:
                    given["silent when nothing is relevant", search].append(not recalled.refs)
                    continue
                top = {hit.ref for hit in store.search(it["query"], TOP)}
                for kind in kinds:
                    found[kind, search].append(bool(refs & top))
                    given[kind, search].append(bool(refs.intersection(recalled.refs)))
    print(f"| Queries | Search | Number | In the top {TOP} | Recalled |\n|---|---|---|---|---|")
    for (kind, search), recalled in sorted(given.items()):
        searched = f"{100 * fmean(top):.0f}" if (top := found.get((kind, search))) else ""
        print(f"| {kind} | {search} | {len(recalled)} | {searched} | {100 * fmean(recalled):.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a hub name or a folder, as `setup semantic` takes")
    methods = parser.add_subparsers(required=True)
    for method, paths in ((locomo, ["file"]), (labelled, ["folder", "file"])):
        command = methods.add_parser(method.__name__)
        command.set_defaults(method=method)
        for path in paths:
            command.add_argument(path, type=Path)
    arguments = parser.parse_args()
    arguments.method(arguments)
