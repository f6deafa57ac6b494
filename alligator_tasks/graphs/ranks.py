"""Which statements are preferred. Linking uses all of them; an added column shows the preferred ones.

A property's preferred statements come first. How many they are is noted after the last of the entity's
texts, as "<property key>:<count>" words, where readers that only pair texts with statements never look.
"""

from collections.abc import Mapping

from alligator_tasks.linking.entities import TEXT_SEPARATOR


def with_preferred(texts: str, counts: Mapping[int, int]) -> str:
    return texts[: texts.rfind(TEXT_SEPARATOR) + 1] + " ".join(f"{prop}:{count}" for prop, count in counts.items())


def preferred_counts(texts: str) -> dict[int, int]:
    words = (word.split(":") for word in texts.rpartition(TEXT_SEPARATOR)[2].split())
    return {int(prop): int(count) for prop, count in words}
