"""The times and ratios of a finished race, row by row."""

from dataclasses import dataclass

from .links import Link
from .plan import Entrant, Race, Role, Row


@dataclass(frozen=True)
class Result:
    race: Race
    link: Link
    row: Row

    def time(self, entrant: Entrant) -> float | None:
        times = entrant.times(self.row)
        return self.link.statistic(times) if times else None

    def rivals(self, role: Role) -> list[Entrant]:
        """The algorithm that the subject chose is no rival: forced, it would differ only by noise."""
        return [
            each for each in self.race.in_role(role) if role != Role.FORCED or each.title != self.choice()
        ]

    def best(self, role: Role) -> float | None:
        return min((time for each in self.rivals(role) if (time := self.time(each))), default=None)

    def ratio(self) -> float | None:
        """The best peer's time over the subject's."""
        return divide(self.best(Role.PEER), self.best(Role.SUBJECT))

    def over(self, role: Role) -> float | None:
        """The subject's time over the best of a role."""
        return divide(self.best(Role.SUBJECT), self.best(role))

    def cost(self, entrant: Entrant) -> float | None:
        return divide(self.time(entrant), self.best(Role.SUBJECT))

    def extra_memory(self, entrant: Entrant) -> int | None:
        # The limit's process has both ranks' buffers.
        samples = [] if entrant.role == Role.LIMIT else entrant.samples_of(self.row)
        return max((sample.extra_memory for sample in samples), default=None)

    def choice(self) -> str:
        """The subject's algorithm."""
        samples = [
            each for entrant in self.race.in_role(Role.SUBJECT) for each in entrant.samples_of(self.row)
        ]
        return "/".join(dict.fromkeys(sample.algorithm for sample in samples))


def divide(numerator: float | None, denominator: float | None) -> float | None:
    return numerator / denominator if numerator and denominator else None


def results_of(race: Race, link: Link) -> list[Result]:
    return [Result(race, link, row) for row in race.rows]
