"""The `stm` command. It imports nothing heavy until it knows that there is work to do."""

import atexit
import errno
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import stm
from stm.cli.help import command_help, overview
from stm.errors import InputError, WorkerKilled, is_disk_full

_BAD_PATH = (errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG)


def main(arguments: Sequence[str] | None = None) -> None:
    command, *rest = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    sys.path.append(str(Path.cwd()))  # For the user's own models, sources and commands.
    # The libraries make a million lasting objects as they load, which the collector would go
    # through again and again, and once more at the end.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # With one allocator, what Arrow frees is there for numpy to use.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        if command in ("-h", "--help", "help"):
            print(overview(others=command == "help"))
        elif command == "--version":
            print(stm.__version__)
        elif {"-h", "--help"} & set(rest):
            print(command_help(command))
        else:
            from stm.cli.launch import launch

            launch(command, rest)
        sys.stdout.flush()
    except BrokenPipeError:  # As in `stm --help | head`. Python would try again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except WorkerKilled as error:
        _stop(str(error), 1)
    except MemoryError:
        _stop("There is not enough memory. Use fewer wards or a shorter period, or jobs=1.", 1)
    except InputError as error:
        _stop(str(error), 2)
    except KeyboardInterrupt:
        _stop("Stopped. The same command with the same output_dir goes on from here.", 130)
    except Exception as error:
        if is_disk_full(error):
            _stop(
                "The disk is full. Make room; the same command and output_dir go on from here.", 1
            )
        if isinstance(error, OSError) and error.errno in _BAD_PATH:
            _stop(f"{error.filename} cannot be used: {error.strerror}. Choose another path.", 2)
        raise


def _stop(message: str, status: int) -> None:
    with suppress(OSError):  # The pipe may be closed, or the log on the disk that is full.
        print(f"stm: {message}", file=sys.stderr, flush=True)
    sys.exit(status)
