"""Is a sequence ABA, ABB, AAB or ABC? The task of recurrence.py, for an LSTM and a GRU."""

from functools import partial

from contest import WIDTH, report
from recurrence import PATTERNS, patterns
from torch import nn

import relprior as rp

HIDDEN = (
    8 * WIDTH
)  # A unit a feature for each of two earlier steps, and two for each pair of steps.


class Listener(nn.Module):
    def __init__(self, prior, kind):
        super().__init__()
        self.rnn = kind(WIDTH, HIDDEN)
        self.readout = nn.Linear(HIDDEN, len(PATTERNS))
        if prior is not None:
            rp.attach(self.rnn, rp.slots(3, WIDTH), strength=1.0, **prior)

    def forward(self, X):
        steps = X.transpose(0, 1)
        if isinstance(self.rnn, nn.RNNBase):
            return self.readout(self.rnn(steps)[0][-1])
        state = None
        for step in steps:
            state = self.rnn(step, state)
        return self.readout(state[0] if isinstance(state, tuple) else state)


if __name__ == "__main__":
    for kind in (nn.LSTM, nn.GRU):
        print(kind.__name__)
        report(partial(Listener, kind=kind), patterns)
