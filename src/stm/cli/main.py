"""The `stm` command. It imports nothing heavy until it knows that there is work to do."""

import errno
import sys
from collections.abc import Sequence

from stm.cli.help import COMMANDS, command_help, overview
from stm.errors import InputError, is_disk_full, unknown

_BAD_PATH = (errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG)


def main(arguments: Sequence[str] | None = None) -> None:
    command, *rest = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        if command in ("-h", "--help", "help"):
            print(overview())
        elif command == "--version":
            from importlib.metadata import version

            print(version("stm-hai"))
        elif command not in COMMANDS:
            raise unknown("command", command, COMMANDS)
        elif {"-h", "--help"} & set(rest):
            print(command_help(command))
        else:
            from stm.cli.launch import launch

            launch(command, rest)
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
    print(f"stm: {message}", file=sys.stderr)
    sys.exit(status)
