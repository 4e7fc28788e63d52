"""Feed one reader long repeated input. Run as a child under a cap: READER SIZE SECONDS.

It prints each case before it starts, so the last line names the one that ran out of time.
"""

import json
import signal
import sys
from contextlib import suppress

from memtui.store import MemtuiError, Store
from memtui.store.cleanup.indexes import _named_in
from memtui.store.config.parsing import load_config
from memtui.store.documents.document import Document
from memtui.store.documents.entries import comparable, is_template, with_entry
from memtui.store.documents.header_edit import with_values
from memtui.store.documents.side_links import read_side_links
from memtui.store.gate.likeness import may_contradict, terms_of
from memtui.store.gate.screening import find_instructions, find_sensitive
from memtui.store.gate.secrets import find_secrets, scanner
from memtui.store.importing.reading import source_in
from memtui.store.search.query import parse_query, toggled
from memtui.store.visible import hidden_characters, visible

UNITS = [
    *" \n\ta1Aé字#-*_`[(<\"':,./=\\§",
    *("\r\n", "a ", "aA", "a.", "a-", "a_", "1 ", "- ", "# ", " #", "[[", "](", "[[a|", "**a"),
    *("<!--", "```\n", "---\n", "a: b\n", " a\n", "- a\n", "\u0301\u0316", "\u200d", "key="),
    *("a@", "{a: ", "password ", "ignore ", "curl ", "http://"),
]
LEADS = ["", "- ", "---\n", "---\ntags: ", "---\ntags: [", "---\ndescription: a", "---\nlinks:\n"]


def memory(text):
    document = Document("a", text.encode(), dialect="relations")
    for fact in ("name", "other_names", "description", "type", "tags", "importance", "links"):
        getattr(document, fact)
    for entry in document.entries[:50]:
        comparable(entry.text), is_template(entry.text)
    with suppress(MemtuiError):
        with_entry(text, "- one more", 0)
    with_values(text, {"name": "b"})


def gate(text):
    find_secrets(text), find_sensitive(text), find_instructions(text)
    hidden_characters(text), visible(text), terms_of(text), _named_in(text)
    may_contradict(f"{text} x", f"{text} y")


def query(text):
    for found in parse_query(f"tag:a {text}").filters[:1]:
        toggled(text, found)


def settings(text):
    load_config("config.toml", text.encode())


def files(text):
    read_side_links(text.encode())
    with suppress(MemtuiError):
        source_in(f"{{{text}".encode(), 0, allow_secrets=False)
    record = {"id": "a", "content": text[:60_000], "project": text[:1000]}
    source_in(json.dumps({"total": 1, "memories": [record]}).encode(), 0, allow_secrets=False)


def whole(text):
    """Indexed, searched, recalled and looked over by Cleanup."""
    with Store.open() as store:
        for name in "ab":
            with open(f"{store.home.memories}/{name}.md", "w", encoding="utf-8") as file:
                file.write(f"{text} zeppelin {name}")
        store.search("zeppelin"), store.search(text)
        store.recall.for_prompt(f"zeppelin {text}", ""), store.recall.at_start("")
        store.cleanup.findings()


READERS = {it.__name__: it for it in (memory, gate, query, settings, files, whole)}


def cases(reader, size):
    leads = {"memory": LEADS, "whole": LEADS[:3], "settings": ["", "a = ", "["]}.get(reader, [""])
    for lead in leads:
        for unit in UNITS:
            # A header is read only if it closes within its limit.
            room = min(size, 60_000) if lead.startswith("---") and lead != "---\n" else size
            yield lead, unit, lead + unit * (room // len(unit)) + "!\n---\n"


if __name__ == "__main__":
    reader, size, seconds = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    scanner()
    for lead, unit, text in cases(reader, size):
        print(ascii((lead, unit)), flush=True)
        signal.setitimer(signal.ITIMER_PROF, seconds)  # of processor time; it ends the process
        with suppress(MemtuiError):
            READERS[reader](text)
