import subprocess
import sys

import pytest

resource = pytest.importorskip("resource")

MEGABYTES = 768


@pytest.fixture
def capped():
    """Run Python under a cap on memory and on processor time, which a busy machine cannot trip."""

    def run(*args, stdin=b"", seconds=20):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (MEGABYTES << 20,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

        given = {"input": stdin} if isinstance(stdin, bytes) else {"stdin": stdin}
        done = subprocess.run(
            [sys.executable, *map(str, args)],
            capture_output=True,
            preexec_fn=cap,
            timeout=seconds * 10,
            **given,
        )
        out, err = done.stdout.decode(), done.stderr.decode()
        assert done.returncode >= 0 and "Traceback" not in err, f"{out[-300:]}\n{err[-2000:]}"
        return done.returncode, out + err

    return run


@pytest.fixture
def command(capped):
    return lambda *args, **options: capped("-m", "memtui.cli", *args, **options)
