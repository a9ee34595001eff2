"""S, C and Q: the schemas, the connection map and the support network."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from enactlab.brains.schemas.kinds import Motor, Origin, Percept, Predictor, Schema
from enactlab.errors import suggest

Connections = dict[str, dict[str, tuple[str, ...]]]
Support = dict[str, dict[str, float]]
Kind = TypeVar("Kind", bound=Schema)


class Graph:
    """A copy of an agent's structure that the learner may edit."""

    def __init__(self, schemas: Iterable[Schema], connections: Connections, support: Support) -> None:
        self.schemas = {schema.name: schema for schema in schemas}
        self.connections = {name: dict(ports) for name, ports in connections.items()}
        self.support = {name: dict(weights) for name, weights in support.items()}
        self.percepts = [schema.name for schema in self.of(Percept)]
        self.motors = [schema.name for schema in self.of(Motor)]

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [schema for schema in self.schemas.values() if isinstance(schema, kind)]

    def sources(self, schema: Schema, port: str) -> tuple[str, ...]:
        return self.connections.get(schema.name, {}).get(port, ())

    def channels(self, schema: Schema, port: str) -> list[int]:
        """The sources of a port, as positions among the percepts or among the motors."""
        names = self.motors if port == "cause" else self.percepts
        return [names.index(source) for source in self.sources(schema, port)]

    def predictors(self) -> dict[int, Predictor]:
        """The predictive schemas, by the channel that each predicts."""
        return {self.channels(each, "effect")[0]: each for each in self.of(Predictor)}

    def put(
        self,
        schema: Schema,
        origin: Origin,
        ports: Mapping[str, Sequence[str]],
        support: Mapping[str, float] | None = None,
    ) -> None:
        """Add a schema, or retune the one of that name, which keeps its origin. Seeds are left alone."""
        old = self.schemas.get(schema.name)
        if old is None or old.origin:
            self.schemas[schema.name] = schema.model_copy(update={"origin": old.origin if old else origin})
            self.connections[schema.name] = {port: tuple(names) for port, names in ports.items() if names}
            self.support[schema.name] = dict(support or {})

    def remove(self, name: str) -> None:
        """Take a schema out, with those that can't do without it."""
        for table in (self.schemas, self.connections, self.support):
            table.pop(name, None)
        for weights in self.support.values():
            weights.pop(name, None)
        for target, ports in list(self.connections.items()):
            for port in [port for port, sources in ports.items() if name in sources]:
                ports[port] = tuple(source for source in ports[port] if source != name)
                if target in self.schemas and self.schemas[target].ports()[port].needs:
                    self.remove(target)

    def modulate(self, motor: str, dual: str) -> None:
        """Rebuild a cause schema around a modulatory port, and feed it from `dual` (equation 18)."""
        schema = self.schemas[motor] = self.schemas[motor].model_copy(update={"modulated": True})
        feeding = dict.fromkeys((*self.sources(schema, "modulation"), dual))
        self.connections.setdefault(motor, {})["modulation"] = tuple(feeding)

    def check(self) -> None:
        """Raise `ValueError` for a name, port or type that doesn't fit."""
        named = [*self.connections, *self.support, *(n for each in self.support.values() for n in each)]
        named += [name for ports in self.connections.values() for each in ports.values() for name in each]
        for name in named:
            if name not in self.schemas:
                raise ValueError(f"there is no schema '{name}'. {suggest(name, self.schemas)}")
        for schema in self.schemas.values():
            ports = schema.ports()
            for port in self.connections.get(schema.name, {}).keys() - ports.keys():
                raise ValueError(f"'{schema.name}' has no port '{port}'. {suggest(port, ports)}")
            if schema.evidence and self.support.get(schema.name):
                raise ValueError(f"'{schema.name}' is asserted by its own input, so it takes no support.")
            for port, (wanted, count) in ports.items():
                self._check_port(schema, port, wanted, count)

    def _check_port(self, schema: Schema, port: str, wanted: str, count: int | None) -> None:
        sources, label = self.sources(schema, port), f"port '{port}' of '{schema.name}'"
        if count not in (None, len(sources)):
            raise ValueError(f"{label} needs {count} source(s), but has {len(sources)}.")
        for name in sources:
            if (given := self.schemas[name].output) != wanted:
                raise ValueError(f"{label} takes type {wanted}, but '{name}' gives type {given}.")
            if port in ("effect", "context", "objective", "gate") and name not in self.percepts:
                raise ValueError(f"{label} takes only primitive percepts, and '{name}' is not one.")
