"""Running a reader in a child process, where it can neither crash the window nor freeze it by holding the GIL."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.types import KrrError
from krr_gui.tables.table import Cells, Reading

Reader = Callable[[bytes, Reading, Monitor], Cells]


def in_child(reader: Reader, data: bytes, reading: Reading, monitor: Monitor) -> Cells:
    """Only our own objects are pickled between the two processes. The file crosses as plain bytes."""
    command = [sys.executable, "-P", "-m", __name__]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as child, ThreadPoolExecutor(1) as pool:
        talk = pool.submit(child.communicate, pickle.dumps((reader, data, reading)))
        try:
            while not wait([talk], timeout=0.1).done:
                monitor.check()
        finally:
            child.kill()
    output, errors = talk.result()
    if child.returncode == 1:  # Python's own status, so the fault is not the file's
        raise RuntimeError(f"The reader failed:\n{errors.decode(errors='replace')}")
    if child.returncode:
        raise KrrError("It is damaged, and crashed the reader of its format.")
    answer: Cells | KrrError = pickle.loads(output)
    if isinstance(answer, KrrError):
        raise answer
    return answer


def _answer() -> None:
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # what a library prints must not mix with the answer
        reader, data, reading = pickle.load(sys.stdin.buffer)
        try:
            answer = reader(data, reading, UNWATCHED)
        except KrrError as error:
            answer = error
        except ModuleNotFoundError as error:
            answer = KrrError(
                f"Its format needs the package {error.name}, which is not installed. Save it as CSV, or install that."
            )
        except MemoryError:
            answer = KrrError("It asks for more memory than is free, so it is too large or damaged.")
        pickle.dump(answer, output)


if __name__ == "__main__":
    _answer()
