"""Makes pytest collect each `@oddsproof.law` of a test module as a test."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from oddsproof.properties.law import Law


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("law_max_tables", "the number of tables on which to test each law", "int", None)
    parser.addini("law_seed", "the seed of the search for counterexamples to laws", "int", 0)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> Any:
    # A law can exist only after its module is imported, so other projects never load NumPy here.
    module = sys.modules.get("oddsproof.properties.law")
    if module and isinstance(obj, module.Law):
        return LawItem.from_parent(collector, name=name, law=obj)
    return None


class LawItem(pytest.Item):
    """Passes only if the law has held."""

    def __init__(self, *, law: Law, **options: Any) -> None:
        super().__init__(**options)
        self.law = law
        self.own_markers.extend(getattr(law.function, "pytestmark", ()))

    def runtest(self) -> None:
        from oddsproof.properties.falsification import falsify
        from oddsproof.properties.law import LawError

        seed, max_tables = map(self.config.getini, ("law_seed", "law_max_tables"))
        try:
            result = falsify(self.law, seed=seed, max_tables=max_tables)
        except LawError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if result.verdict != "held":
            pytest.fail(str(result), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.law.location[1] - 1, self.name
