"""Narrowing a listing to an entity or a folder."""

from dataclasses import dataclass

from ..text import entities


@dataclass(frozen=True)
class Filter:
    entity: str = ""
    prefix: str = ""

    def __bool__(self) -> bool:
        return bool(self.entity or self.prefix)

    @property
    def parameters(self) -> dict[str, str]:
        return {"entity": entities.normalize(self.entity), "prefix": self.prefix}

    def condition(self, alias: str) -> str:
        conditions = ["1"]
        if self.prefix:
            conditions.append(f"substr({alias}.key, 1, length(:prefix)) = :prefix")
        if self.entity:
            conditions.append(f"+{alias}.version in (select l.version from {LINKS_TO_ENTITY})")
        return " and ".join(conditions)


LINKS_TO_ENTITY = "entities e cross join entity_links l on l.entity = e.entity and e.name = :entity"
