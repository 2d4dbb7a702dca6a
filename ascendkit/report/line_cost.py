"""What a source line costs."""

from dataclasses import dataclass

from ascendkit.machine.site import Site


@dataclass(frozen=True)
class LineCost:
    """What one source line costs a core that runs it, as the mean over those cores."""

    site: Site
    """With the callers through which it cost most."""
    text: str
    instructions: int
    """On all cores together."""
    busy_us: dict[str, float]
    """By pipe. Issuing counts for S."""
    wait_us: float
    """The longest that its waits held up one pipe."""

    @property
    def pipe(self) -> str:
        """The pipe that it keeps busy for longest."""
        return max(self.busy_us, key=self.busy_us.__getitem__)

    @property
    def cost_us(self) -> float:
        return self.busy_us[self.pipe]
