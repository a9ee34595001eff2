"""The Sally-Anne scene on Pymunk: two three-joint arms, and between them a ball on a rail."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np
import pymunk
from pydantic import Field

from enactlab.engine import Columns, Object, Vector, View, World
from enactlab.errors import EnactlabError

LENGTHS = (0.667, 0.606, 0.551)
"""Of the links, from the base out, as are all joint values."""
LIMITS = (0.4 * math.pi, 0.7 * math.pi, 0.7 * math.pi)
REST = (0.315, 0.55, 0.0)
BASES = ((0.0, 0.0), (0.0, 3.0))
RAIL_Y, RAIL_END, RADIUS = 1.5, 0.82, 0.3
BOX_X, BOX_HALF_WIDTH = 0.8, 0.3
POINTS = ("lower tip", "lower wrist", "lower elbow", "upper tip", "upper wrist", "upper elbow", "ball")
BALL = 6
FEELING = 0.5
"""A point feels a contact with the ball up to this far away."""

Contact = tuple[int, pymunk.Vec2d, float]

_upper_first = itemgetter(3, 4, 5, 0, 1, 2, BALL)


def make_space(dt: float, damping: float = 70.0) -> pymunk.Space:
    """A space with no gravity, in which a step of `dt` divides every velocity by 1 + damping · dt."""
    space = pymunk.Space()
    space.damping = (1 + damping * dt) ** (-1 / dt)
    space.iterations = 60  # with fewer, the tip rings after each change of command
    space.collision_slop = 0.005
    return space


class Arm:
    """Three links with a motor at each joint, added to `space`.

    With all `angles` zero it points along `heading`. Angles and speeds are anticlockwise, base first.
    """

    def __init__(
        self, space: pymunk.Space, base: Sequence[float] = BASES[0], heading: float = math.pi / 2,
        angles: Sequence[float] = REST, torque: float = 200.0,
    ) -> None:  # fmt: skip
        self.heading = heading
        self.links: list[pymunk.Body] = []
        self.motors: list[pymunk.SimpleMotor] = []
        apart = pymunk.ShapeFilter(group=len(space.bodies) + 1)  # an arm's links pass through each other
        parent, joint, direction, offset = space.static_body, pymunk.Vec2d(*base), heading, heading
        for length, limit, angle in zip(LENGTHS, LIMITS, angles, strict=True):
            direction += angle
            along = pymunk.Vec2d(length, 0).rotated(direction)
            link = pymunk.Body()
            link.position, link.angle = joint + along / 2, direction
            shape = pymunk.Poly.create_box(link, (length, 0.2 * length))
            shape.density, shape.friction, shape.elasticity, shape.filter = 1.0, 0.3, 0.1, apart
            motor = pymunk.SimpleMotor(link, parent, 0.0)
            motor.max_force = torque
            stop = pymunk.RotaryLimitJoint(parent, link, offset - limit, offset + limit)
            space.add(link, shape, motor, stop, pymunk.PivotJoint(parent, link, joint))
            self.links.append(link)
            self.motors.append(motor)
            parent, joint, offset = link, joint + along, 0.0

    def drive(self, speeds: Sequence[float]) -> None:
        """Ask each joint for a speed, in radians a second."""
        for motor, speed in zip(self.motors, speeds, strict=True):
            if motor.rate != speed:  # commands are mostly held, and setting costs Pymunk far more than getting
                motor.rate = speed

    def angles(self) -> tuple[float, float, float]:
        inner, middle, outer = [link.angle for link in self.links]
        return inner - self.heading, middle - inner, outer - middle

    def points(self) -> list[pymunk.Vec2d]:
        """The far end of each link, tip first."""
        return [self.links[k].local_to_world((LENGTHS[k] / 2, 0)) for k in (2, 1, 0)]


class _Scene:
    def build(self, s: View) -> None:
        self.space = space = make_space(s.dt, s.damping)
        starts = [np.add(REST, (lean, 0, 0)) * s.side for lean in (s.lean_lower, s.lean_upper)]
        self.arms = [Arm(space, BASES[k], (0.5 - k) * math.pi, starts[k], s.torque) for k in (0, 1)]
        self.owner = {link: k for k, arm in enumerate(self.arms) for link in arm.links}
        self.ball = ball = pymunk.Body()
        ball.position = (s.ball_start, RAIL_Y)
        disc = pymunk.Circle(ball, RADIUS)
        # Pymunk multiplies two surfaces' coefficients; the original's engine takes their geometric mean
        # for friction and the larger for restitution.
        disc.density, disc.friction, disc.elasticity = 0.01, math.sqrt(200 * 0.3) / 0.3, 1.0
        rail = pymunk.GrooveJoint(space.static_body, ball, (-RAIL_END, RAIL_Y), (RAIL_END, RAIL_Y), (0, 0))
        space.add(ball, disc, rail)

    def contacts(self) -> list[Contact]:
        """For each link on the ball: whose it is, where it touches, and its impulse along the rail.

        The impulse is given as zero unless the link does work, so a rebound off an idle arm is no push.
        """
        found = []

        def note(arbiter: pymunk.Arbiter) -> None:
            if points := arbiter.contact_point_set.points:
                link, at, impulse = arbiter.bodies[1], points[0].point_a, arbiter.total_impulse
                works = impulse.dot(link.velocity_at_world_point(at)) > 0
                found.append((self.owner[link], at, impulse.x * works))

        self.ball.each_arbiter(note)
        return found


def _look(s: View) -> None:
    lower, upper = s._scene.arms
    x, y = s._scene.ball.position
    s.ball_x, s.angles = x, lower.angles() + upper.angles()
    ball = (math.nan, math.nan) if abs(abs(x) - BOX_X) <= BOX_HALF_WIDTH and s.boxes else (x, y)
    s.x, s.y = zip(*lower.points(), *upper.points(), ball, strict=True)


def _feel(s: View, contacts: list[Contact]) -> None:
    x, y = s.x.copy(), s.y.copy()
    x[BALL], y[BALL] = s.ball_x, RAIL_Y  # a hidden ball is still touched
    nearest = reduce(np.minimum, [np.hypot(x - at.x, y - at.y) for _, at, _ in contacts])
    s.haptics = np.where(nearest < FEELING, 1 - nearest / FEELING, s.haptics)


def _credit(s: View, contacts: list[Contact], coasting: float) -> None:
    """Add to `pushed` how far each arm's impulse will carry the ball. `coasting` is its velocity without them."""
    ball = s._scene.ball
    velocity = ball.velocity.x
    way = math.copysign(1, velocity)
    gain = way * (velocity - coasting)
    for arm, _, impulse in contacts:
        s.touching[arm] = 1.0
        # Jammed between arms, the ball takes impulses that cancel: count no more than it gains.
        s.pushed[arm] += max(0, min(way * impulse / ball.mass, gain)) / max(s.damping, 1.0)


class Arms(World):
    """Two arms face each other across a ball, which slides between two boxes that hide it.

    Each arm has three motors, base first, in [-1, 1]. It senses in its own frame (base at the origin, y
    toward the other), with its own points first: 3 joint angles, 7 x, 7 y, 7 haptic signals, and whether the
    ball is in view. A hidden ball reads as (0, 0), and is recorded as NaN.
    """

    dt: float = Field(0.002, gt=0, le=0.005)
    """Size of a step, in seconds."""
    duration: float = Field(0.5, gt=0)
    """Length of a trial, in seconds."""
    speed: float = Field(12.0, gt=0, le=50)
    """Speed of a joint at full command, in radians a second."""
    torque: float = Field(200.0, gt=0)
    """The most that a motor can exert."""
    damping: float = Field(70.0, ge=0, le=200)
    """Rate at which free motion dies away, per second."""
    boxes: bool = True
    """Whether the ball is hidden while its centre is under a box."""
    stops: bool = True
    """Whether a trial ends when the ball reaches an end of the rail."""

    bodies: ClassVar[int] = 2
    sensors: ClassVar[int] = 25
    motors: ClassVar[int] = 3
    motor_range: ClassVar = (-1.0, 1.0)
    compiled: ClassVar[bool] = False
    dims: ClassVar[dict[str, str]] = {
        "x": "point", "y": "point", "haptics": "point", "angles": "joint", "commands": "joint",
        "touching": "arm", "pushed": "arm",
    }  # fmt: skip
    columns: ClassVar[dict[str, Any]] = {"side": 1.0, "lean_lower": 0.0, "lean_upper": 0.0, "ball_start": 0.0}

    def draw(self, rng: np.random.Generator, count: int) -> Columns:
        """Both arms start bent to their own left (side 1) or right (-1), each with a small lean."""
        values = rng.choice([-1.0, 1.0], count), *rng.uniform(-0.1, 0.1, (3, count))
        return dict(zip(self.columns, values, strict=True))

    def complete(self, trials: Columns, count: int) -> Columns:
        trials = super().complete(trials, count)
        for name, limit in zip(self.columns, (1, 0.9, 0.9, RAIL_END), strict=True):
            if (np.abs(trials[name]) > limit).any():
                raise EnactlabError(f"{name} must lie between {-limit} and {limit}.")
        return trials

    def state(self) -> dict[str, Any]:
        """`pushed` is how far each arm has driven the ball: its forward impulses over mass × damping."""
        sizes = {"x": 7, "y": 7, "haptics": 7, "angles": 6, "commands": 6, "touching": 2, "pushed": 2}
        vectors = {name: np.zeros(size) for name, size in sizes.items()}
        return vectors | {"ball_x": 0.0, "done": 0.0, "_scene": Object(_Scene)}

    @staticmethod
    def reset(s: View) -> None:
        s._scene.build(s)
        _look(s)

    @staticmethod
    def sense(s: View, sensors: Vector) -> None:
        angles, x, y, haptics = s.angles.tolist(), s.x.tolist(), s.y.tolist(), s.haptics.tolist()
        seen = not math.isnan(x[BALL])
        upper_x, upper_y = [-each for each in _upper_first(x)], [BASES[1][1] - each for each in _upper_first(y)]
        if not seen:
            x[BALL] = y[BALL] = upper_x[BALL] = upper_y[BALL] = 0.0
        lower = [*angles[:3], *x, *y, *haptics, seen]
        upper = [*angles[3:], *upper_x, *upper_y, *_upper_first(haptics), seen]
        sensors[:] = lower + upper

    @staticmethod
    def act(s: View, motors: Vector) -> None:
        scene = s._scene
        s.commands = np.minimum(np.maximum(motors, -1.0), 1.0)
        speeds = (s.speed * s.commands).tolist()
        if math.isnan(sum(speeds)):
            raise EnactlabError("A brain gave an arm a command that is not a number.")
        scene.arms[0].drive(speeds[:3])
        scene.arms[1].drive(speeds[3:])
        coasting = scene.ball.velocity.x / (1 + s.damping * s.dt)
        scene.space.step(s.dt)
        _look(s)
        s.done = s.stops and abs(s.ball_x) >= RAIL_END - 0.005
        s.touching, s.haptics = 0.0, s.haptics / 1.3
        if contacts := scene.contacts():
            _feel(s, contacts)
            _credit(s, contacts, coasting)

    def outcomes(self, s: View) -> Columns:
        return {"ball_end": s.ball_x, "pushed_lower": s.pushed[:, 0], "pushed_upper": s.pushed[:, 1]}
