"""The list behind a forest's `estimators_`."""

from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex

from ._tree import SingleTree

_MUTATORS = (
    "__delitem__",
    "__iadd__",
    "__imul__",
    "__setitem__",
    "append",
    "clear",
    "extend",
    "insert",
    "pop",
    "remove",
    "reverse",
    "sort",
)


class EstimatorList(list[SingleTree]):
    """A list that passes each change to `on_change` first, which may reject it by raising."""

    def __init__(
        self, trees: Iterable[SingleTree], on_change: Callable[[list[SingleTree]], None]
    ) -> None:
        super().__init__(trees)
        self.on_change = on_change

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        # A copy or a pickle is independent of the forest.
        return list, (list(self),)


def _create_mutator(name: str) -> Callable[..., Any]:
    def mutate(self: EstimatorList, *arguments: Any, **options: Any) -> Any:
        changed = list(self)
        result = getattr(changed, name)(*arguments, **options)
        self.on_change(changed)
        list.__setitem__(self, slice(None), changed)
        return self if result is changed else result

    return mutate


for _name in _MUTATORS:
    setattr(EstimatorList, _name, _create_mutator(_name))
