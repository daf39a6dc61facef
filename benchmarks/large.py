"""What `commands` measures, on 1,000 beds for 3 years."""

from functools import partial

from benchmarks import commands

run = partial(commands.run, sizes=(commands.LARGE,))
