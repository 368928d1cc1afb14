"""`rp.nn.Repeats` and `rp.SequenceModel` beside their peers, as means over seeds.

    export OMP_NUM_THREADS=1
    python benchmarks/sequences.py essen          # needs music21
    python benchmarks/sequences.py words DATA
    python benchmarks/sequences.py motifs --help

Each part is the file of its name in `sequence/`, whose docstring is its help. With glibc, set
MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_ to 1000000000 for `words` and `cost`: otherwise
much of a step goes on faulting in the pages of the logits, with the head or without.
"""

from argparse import ArgumentParser, RawDescriptionHelpFormatter

import torch
from sequence import cost, essen, motifs, plain, prior, scale, words


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for part in (essen, words, motifs, plain, prior, cost, scale):
        command = commands.add_parser(
            part.__name__.removeprefix("sequence."),
            help=part.__doc__.splitlines()[0],
            description=part.__doc__,
            formatter_class=RawDescriptionHelpFormatter,
        )
        command.add_argument("--seeds", type=int, default=3)
        command.set_defaults(run=part.run)
        part.add_options(command)
    options = parser.parse_args()
    torch.set_flush_denormal(True)  # The gradients of unlikely items would slow every step.
    options.run(options)


if __name__ == "__main__":
    main()
