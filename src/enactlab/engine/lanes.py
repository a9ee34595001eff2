"""The lane type: an LLVM vector that Numba treats as a number, with one trial in each lane.

No fast-math flag is set, and multiply-adds are fused only where `fma` says so. Results are therefore the
same, bit for bit, in any batch and at any vector width.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

from enactlab.engine import ops

_ELEMENT = {"float": ir.FloatType(), "word": ir.IntType(32), "mask": ir.IntType(1)}
_SCALARS = (types.Float, types.Integer, types.Boolean)


class Lane(types.Type):
    """`width` float32s, unsigned 32-bit words, or truth values."""

    def __init__(self, kind: str, width: int) -> None:
        self.kind, self.width = kind, width
        super().__init__(f"lane_{kind}{width}")

    def unify(self, context: Any, other: Any) -> Any:
        return _common(self, other)  # so that `total = 0.0` may be followed by `total += lane`


def _common(*arguments: Any) -> Lane | None:
    """The lane type that holds all the arguments, if they are numbers and one is a lane."""
    lanes = [a for a in arguments if isinstance(a, Lane)]
    if not lanes or not all(isinstance(a, (Lane, *_SCALARS)) for a in arguments):
        return None
    if all(isinstance(a, types.Boolean) or getattr(a, "kind", "") == "mask" for a in arguments):
        return lanes[0]
    return Lane("word" if any(lane.kind == "word" for lane in lanes) else "float", lanes[0].width)


@register_model(Lane)
class _LaneModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lane: Lane) -> None:
        super().__init__(manager, lane, ir.VectorType(_ELEMENT[lane.kind], lane.width))


def splat(builder: Any, value: Any, width: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    first = builder.insert_element(empty, value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(cgutils.int32_t, width), None))


def _broadcast(context: Any, builder: Any, source: Any, lane: Lane, value: Any) -> Any:
    element = {"float": types.float32, "word": types.uint32, "mask": types.boolean}[lane.kind]
    return splat(builder, context.cast(builder, value, source, element), lane.width)


for _scalar in (*_SCALARS, types.IntegerLiteral, types.BooleanLiteral):
    lower_cast(_scalar, Lane)(_broadcast)


@lower_cast(Lane, Lane)
def _convert(context: Any, builder: Any, source: Lane, target: Lane, value: Any) -> Any:
    if source.kind == "mask":
        return builder.select(value, *(_broadcast(context, builder, types.int32, target, n) for n in _ONE_ZERO))
    if target.kind == "mask":
        return builder.fcmp_unordered("!=", value, ir.Constant(value.type, None))
    return (builder.fptosi if target.kind == "word" else builder.sitofp)(value, context.get_value_type(target))


_ONE_ZERO = cgutils.int32_t(1), cgutils.int32_t(0)


def primitive(function: Any, typer: Callable[..., Any], emit: Callable[..., Any], *accepts: Any) -> None:
    """Teach Numba `function`: `typer` gives a signature or None, and `emit` the instructions.

    This skips the compile that `@overload` would need for each operator and each mix of types.
    """

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            fits = len(arguments) == len(accepts) or isinstance(accepts[-1], types.VarArg)
            return typer(*map(types.unliteral, arguments)) if fits else None

    infer_global(function, types.Function(Template))
    lower_builtin(function, *accepts)(lambda context, builder, sig, values: emit(context, builder, sig, *values))


def llvm(builder: Any, name: str, *values: Any) -> Any:
    """Call an LLVM intrinsic on float32 vectors."""
    vector = values[0].type
    signature = ir.FunctionType(vector, [vector] * len(values))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{vector.count}f32")
    return builder.call(function, values)


def _operator(names: str, arity: int, result: str | None = None, **emitters: Callable[..., Any]) -> None:
    """`emitters` maps each kind of lane that the operator takes to its instruction."""

    def typer(*arguments: Any) -> Any:
        lane = _common(*arguments)
        if lane is not None and lane.kind == "mask" and "mask" not in emitters:
            lane = Lane("float", lane.width)
        if lane is None or lane.kind not in emitters:
            return None
        return Lane(result or lane.kind, lane.width)(*[lane] * arity)

    def emit(context: Any, builder: Any, sig: Any, *values: Any) -> Any:
        return emitters[sig.args[0].kind](builder, *values)

    for name in names.split():
        primitive(abs if name == "abs" else getattr(operator, name), typer, emit, *[Lane] * arity)


_B = ir.IRBuilder
_operator("add iadd", 2, float=_B.fadd, word=_B.add)
_operator("sub isub", 2, float=_B.fsub, word=_B.sub)
_operator("mul imul", 2, float=_B.fmul, word=_B.mul)
_operator("truediv itruediv", 2, float=_B.fdiv)
_operator("and_ iand", 2, mask=_B.and_, word=_B.and_)
_operator("or_ ior", 2, mask=_B.or_, word=_B.or_)
_operator("xor ixor", 2, mask=_B.xor, word=_B.xor)
_operator("lshift", 2, word=_B.shl)
_operator("rshift", 2, word=_B.lshr)
_operator("neg", 1, float=_B.fneg)
_operator("pos", 1, float=lambda builder, x: x)
_operator("abs", 1, float=lambda builder, x: llvm(builder, "fabs", x))
_operator("invert", 1, mask=_B.not_)
_operator("ne", 2, "mask", float=lambda builder, a, b: builder.fcmp_unordered("!=", a, b))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _operator(_name, 2, "mask", float=lambda builder, a, b, sign=_sign: builder.fcmp_ordered(sign, a, b))


def _where_type(condition: Any, yes: Any, no: Any) -> Any:
    if isinstance(condition, Lane):
        lane = _common(Lane("mask", condition.width), yes, no)
        return None if lane is None else lane(Lane("mask", lane.width), lane, lane)
    if not all(isinstance(a, (Lane, *_SCALARS)) for a in (condition, yes, no)):
        return None
    whole = isinstance(yes, types.Integer) and isinstance(no, types.Integer)
    result = _common(yes, no) or (yes if yes == no else types.int64 if whole else types.float64)
    return result(types.boolean, result, result)


def _fma_type(*arguments: Any) -> Any:
    lane = _common(*arguments)
    number = types.float64 if lane is None else Lane("float", lane.width)
    return number(number, number, number)


def _fma(context: Any, builder: Any, sig: Any, a: Any, b: Any, c: Any) -> Any:
    return multiply_add(builder, a, b, c)


def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Fused on the lanes. In float64 it is not, so that the exact and Python ways agree to the last bit."""
    if isinstance(a.type, ir.VectorType):
        return llvm(builder, "fma", a, b, c)
    return builder.fadd(builder.fmul(a, b), c)


def _anywhere(context: Any, builder: Any, sig: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(getattr(mask.type, "count", 1)))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _as(kind: str, scalar: Any) -> Callable[[Any], Any]:
    """A typer that has Numba cast the argument, and so leaves nothing to emit."""

    def typer(argument: Any) -> Any:
        result = Lane(kind, argument.width) if isinstance(argument, Lane) else scalar
        return result(result)

    return typer


def _same(context: Any, builder: Any, sig: Any, value: Any) -> Any:
    return value


_ANY = types.Any
primitive(ops.where, _where_type, lambda context, builder, sig, *values: builder.select(*values), *[_ANY] * 3)
primitive(ops.fma, _fma_type, _fma, _ANY, _ANY, _ANY)
primitive(ops.anywhere, lambda a: types.boolean(*_as("mask", types.boolean)(a).args), _anywhere, _ANY)
primitive(ops.whole, _as("word", types.int64), _same, _ANY)
primitive(ops.real, _as("float", types.float64), _same, _ANY)


def unary(name: str) -> Any:
    """A function of a float lane that is one LLVM intrinsic, such as `sqrt`."""

    def function(x: Any) -> Any: ...

    primitive(function, _as("float", None), lambda context, builder, sig, x: llvm(builder, name, x), Lane)
    return function


def reinterpret(x: Any) -> Any:
    """The bits of a float lane as a word lane, or the reverse."""


primitive(
    reinterpret,
    lambda x: Lane("word" if x.kind == "float" else "float", x.width)(x),
    lambda context, builder, sig, x: builder.bitcast(x, context.get_value_type(sig.return_type)),
    Lane,
)
