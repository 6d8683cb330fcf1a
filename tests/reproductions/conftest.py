from contextlib import ExitStack

import pytest

from oddsproof.ledger.mutation import apply_mutant
from oddsproof.reproductions import printed


@pytest.fixture
def misprint():
    """Replace `column` by `texts` in the rows that match `filters`, until the test ends."""
    with ExitStack() as stack:

        def replace_cells(dataset, column, texts, /, **filters):
            cells = [row[column] for row in printed.read_rows(dataset, **filters)]
            stack.enter_context(apply_mutant(list(zip(cells, texts, strict=True))))

        yield replace_cells
