import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamer.batch.number_lines import NumberLines

ROWS = st.tuples(st.integers(1, 64), st.integers(0, 10**9), st.floats(0, 1000, width=32))


@given(st.text(), st.lists(ROWS), st.sampled_from(["%.0f,%.3f,%.2f\n", "{%7.0f  %9.3f  %7.2f}"]))
def test_lines_are_those_of_the_percent_operator(start, drawn, template):
    rows = [(channel, frame * 0.01, abs(hz)) for channel, frame, hz in drawn]
    written = NumberLines(start, template).write(np.array(rows).reshape(-1, 3))
    assert written == "".join(start + template % row for row in rows)
