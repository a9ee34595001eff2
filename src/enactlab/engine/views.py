"""Views of a trial's cells for compiled code: `s.x` and `s.y[i]` are loads and stores at fixed offsets.

Names, lengths and connections live in the types, and nothing is reference-counted.
"""

import hashlib
import operator
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np.arrayobj import populate_array

from enactlab.engine import ops
from enactlab.engine.fields import Wiring
from enactlab.engine.lanes import Lane, multiply_add, primitive, splat
from enactlab.engine.layout import Field

_INDEX = cgutils.intp_t
_UNROLL_LIMIT = 400  # connections; past this, straight-line code takes too long to compile
_CALL_LIMIT = 32


class _View(types.Type):
    """A pointer to cells that are `width` trials wide, and a length. If `shared`, one lane speaks for all."""

    def __init__(self, detail: Any, width: int, shared: bool) -> None:
        self.detail, self.width, self.shared = detail, width, shared
        self.number = Lane("float", width) if width > 1 else types.float64
        digest = hashlib.sha256(repr(detail).encode()).hexdigest()[:16]
        super().__init__(f"{type(self).__name__.lower()}_{digest}_{width}_{shared:d}")


class Record(_View):
    pass


class Weights(_View):
    pass


class Vector(_View, types.IterableType):
    """`detail` is the length, or None where only the running code knows it."""

    @property
    def iterator_type(self) -> Any:
        return VectorIterator(self)


class VectorIterator(types.SimpleIteratorType):
    def __init__(self, vector: Vector) -> None:
        self.vector = vector
        super().__init__(f"iter_{vector}", vector.number)


@register_model(Record)
@register_model(Weights)
@register_model(Vector)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, view: _View) -> None:
        super().__init__(manager, view, [("cells", types.CPointer(view.number)), ("length", types.intp)])


@register_model(VectorIterator)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: VectorIterator) -> None:
        members = [("vector", iterator.vector), ("index", types.EphemeralPointer(types.intp))]
        super().__init__(manager, iterator, members)


def _type_of(field: Field, parent: _View) -> Any:
    match field.kind:
        case "step":
            return types.intp
        case "vector" | "tape" | "cells":
            return Vector(field.detail, parent.width, parent.shared and field.shared)
        case "wiring":
            return Weights(field.detail, parent.width, parent.shared and field.shared)
        case "record":
            return Record(field.detail, parent.width, parent.shared)
        case "tuple":
            return types.BaseTuple.from_types([_type_of(item, parent) for item in field.detail])
        case "array":
            return types.Array(numba.from_dtype(np.dtype(field.detail[0])), field.detail[1], "C")
    return parent.number


def _cell(builder: Any, view: Any, index: Any) -> Any:
    index = _INDEX(index) if isinstance(index, int) else index
    return builder.gep(builder.extract_value(view, 0), [index], inbounds=True)


def _first_lane(builder: Any, cell: Any) -> Any:
    number = cell.type.pointee
    return builder.bitcast(cell, getattr(number, "element", number).as_pointer())


def _load(builder: Any, cell: Any, shared: bool, spread: int = 0) -> Any:
    """A cell's value. A shared one is read from one lane; `spread` varies which, to use all of the cache's sets."""
    if not shared:
        return builder.load(cell)
    lanes = cell.type.pointee
    lane = builder.gep(_first_lane(builder, cell), [_INDEX(16 * spread % lanes.count)])
    return splat(builder, builder.load(lane), lanes.count)


def _pack(builder: Any, cells: Any, length: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [cells, length])


def _integer(builder: Any, cell: Any) -> Any:
    """A whole number that is the same in every lane."""
    return builder.fptosi(builder.load(_first_lane(builder, cell)), _INDEX)


def _read(context: Any, builder: Any, parent: _View, view: Any, field: Field) -> Any:
    cell, result = _cell(builder, view, field.offset), _type_of(field, parent)

    def header(k: int) -> Any:
        return _integer(builder, _cell(builder, view, field.offset + k))

    match field.kind:
        case "number":
            return _load(builder, cell, parent.shared and field.shared)
        case "step":
            return header(0)
        case "time":
            return builder.fmul(_load(builder, cell, parent.width > 1), builder.load(_cell(builder, view, 1)))
        case "tuple":
            items = [_read(context, builder, parent, view, item) for item in field.detail]
            return context.make_tuple(builder, result, items)
        case "tape":
            return _pack(builder, builder.gep(cell, [header(0)]), header(1))
        case "array":
            array = context.make_array(result)(context, builder)
            shape = [header(1 + axis) for axis in range(result.ndim)]
            strides = [_INDEX(np.dtype(field.detail[0]).itemsize)]
            for length in shape[:0:-1]:
                strides.insert(0, builder.mul(strides[0], length))
            data = builder.bitcast(builder.gep(cell, [header(0)]), array.data.type)
            populate_array(array, data, shape, strides, strides[-1], meminfo=None)
            return array._getvalue()
    return _pack(builder, cell, _INDEX(2**62))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Record

    def generic_resolve(self, record: Record, name: str) -> Any:
        field = dict(record.detail).get(name)
        return field and _type_of(field, record)


@lower_getattr_generic(Record)
def _getattr(context: Any, builder: Any, record: Record, view: Any, name: str) -> Any:
    return _read(context, builder, record, view, dict(record.detail)[name])


@lower_setattr_generic(Record)
def _setattr(context: Any, builder: Any, sig: Any, values: Any, name: str) -> None:
    record, given = sig.args
    field = dict(record.detail)[name]
    if field.kind not in ("number", "step"):
        raise numba.TypingError(f"s.{name} can't be assigned as a whole")
    cell = _cell(builder, values[0], field.offset)
    if field.kind == "step" and record.width > 1:  # the first lane speaks for all
        builder.store(context.cast(builder, values[1], given, types.float32), _first_lane(builder, cell))
    else:
        builder.store(context.cast(builder, values[1], given, record.number), cell)


def _length(context: Any, builder: Any, sig: Any, view: Any) -> Any:
    return builder.extract_value(view, 1) if sig.args[0].detail is None else _INDEX(sig.args[0].detail)


def _item(context: Any, builder: Any, sig: Any, view: Any, index: Any) -> Any:
    """Indexing as in Python. With a fixed length the checks are settled at compile time."""
    length = _length(context, builder, sig, view)
    index = builder.select(builder.icmp_signed("<", index, _INDEX(0)), builder.add(index, length), index)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, length)):
        context.call_conv.return_user_exc(builder, IndexError, ("an index is outside its vector",))
    return _cell(builder, view, index)


def _getitem_type(vector: Any, index: Any) -> Any:
    if isinstance(vector, Vector) and isinstance(index, types.Integer):
        return vector.number(vector, types.intp)


def _setitem_type(vector: Any, index: Any, value: Any) -> Any:
    if _getitem_type(vector, index) is not None and isinstance(value, Lane | types.Number | types.Boolean):
        return types.none(vector, types.intp, vector.number)


def _getitem(context: Any, builder: Any, sig: Any, view: Any, index: Any) -> Any:
    return _load(builder, _item(context, builder, sig, view, index), sig.args[0].shared)


def _setitem(context: Any, builder: Any, sig: Any, view: Any, index: Any, value: Any) -> Any:
    builder.store(value, _item(context, builder, sig, view, index))
    return context.get_dummy_value()


primitive(len, lambda v: types.intp(v) if isinstance(v, Vector) else None, _length, Vector)
primitive(operator.getitem, _getitem_type, _getitem, Vector, types.Integer)
primitive(operator.setitem, _setitem_type, _setitem, Vector, types.Integer, types.Any)


@lower_builtin("getiter", Vector)
def _getiter(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    iterator = context.make_helper(builder, sig.return_type)
    iterator.vector, iterator.index = values[0], cgutils.alloca_once_value(builder, _INDEX(0))
    return iterator._getvalue()


@lower_builtin("iternext", VectorIterator)
@iternext_impl(RefType.UNTRACKED)
def _iternext(context: Any, builder: Any, sig: Any, values: Any, result: Any) -> None:
    iterator = context.make_helper(builder, sig.args[0], values[0])
    index = builder.load(iterator.index)
    more = builder.icmp_signed("<", index, _length(context, builder, types.intp(sig.args[0].vector), iterator.vector))
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(builder.load(_cell(builder, iterator.vector, index)))
        builder.store(builder.add(index, _INDEX(1)), iterator.index)


def _inflow_type(weights: Any, source: Any, target: Any, start: Any) -> Any:
    if isinstance(weights, Weights) and isinstance(source, Vector) and isinstance(target, types.Integer):
        if any(i >= (source.detail or 0) for i, _ in weights.detail):
            raise IndexError("a connection starts outside its vector")
        return source.number(weights, source, types.intp, source.number)


def _table(builder: Any, numbers: list[int]) -> Callable[[Any], Any]:
    """A constant array in the compiled code, as a function that reads an item of it."""
    constant = ir.Constant(ir.ArrayType(_INDEX, len(numbers)), numbers)
    table = cgutils.global_constant(builder.module, builder.module.get_unique_name("table"), constant)
    return lambda index: builder.load(builder.gep(table, [_INDEX(0), index]))


def _inflow(context: Any, builder: Any, sig: Any, weights: Any, source: Any, target: Any, start: Any) -> Any:
    edges, total = sig.args[0].detail, cgutils.alloca_once_value(builder, start)
    into = Wiring(edges, None).into

    def connect(k: Any, i: Any, spread: int) -> None:
        weight = _load(builder, _cell(builder, weights, k), sig.args[0].shared, spread)
        value = _load(builder, _cell(builder, source, i), sig.args[1].shared)
        builder.store(multiply_add(builder, weight, value, builder.load(total)), total)

    if len(edges) <= _UNROLL_LIMIT:
        end = builder.append_basic_block()
        cases = builder.switch(target, end)  # with a constant target, only its case is left
        for j, links in into.items():
            builder.position_at_end(builder.append_basic_block())
            cases.add_case(_INDEX(j), builder.block)
            for k, i in links:
                connect(k, i, k // 2)
            builder.branch(end)
        builder.position_at_end(end)
    else:
        rows = [into.get(j, []) for j in range(max(into) + 1)]
        first = _table(builder, [0, *accumulate(map(len, rows))])
        number, origin = (_table(builder, [link[item] for row in rows for link in row]) for item in (0, 1))
        with builder.if_then(builder.icmp_unsigned("<", target, _INDEX(len(rows)))):
            ends = first(target), first(builder.add(target, _INDEX(1)))
            with cgutils.for_range_slice(builder, *ends, _INDEX(1)) as (at, _):
                connect(number(at), origin(at), 0)
    return builder.load(total)


def _each_type(vector: Any, function: Any, *arguments: Any) -> Any:
    if isinstance(vector, Vector) and isinstance(function, types.Dispatcher):
        function.get_call_type(cpu_target.typing_context, (*arguments, types.intp), {})
        return types.none(vector, function, *arguments)


def _each(context: Any, builder: Any, sig: Any, vector: Any, function: Any, *values: Any) -> Any:
    signature = sig.args[1].get_call_type(context.typing_context, (*sig.args[2:], types.intp), {})
    compiled = sig.args[1].dispatcher.overloads[signature.args]
    context.add_linking_libs([compiled.library])
    if sig.args[0].detail is not None and sig.args[0].detail <= _CALL_LIMIT:
        for i in range(sig.args[0].detail):
            context.call_internal(builder, compiled.fndesc, signature, [*values, _INDEX(i)])
    else:
        with cgutils.for_range(builder, _length(context, builder, sig, vector)) as loop:
            context.call_internal(builder, compiled.fndesc, signature, [*values, loop.index])
    return context.get_dummy_value()


primitive(ops.inflow, _inflow_type, _inflow, Weights, Vector, types.Integer, types.Any)
primitive(ops.each, _each_type, _each, Vector, types.Any, types.VarArg(types.Any))


def attacher(root: Field, width: int, shared: bool) -> Any:
    """A compiled function from an aligned array of shape (cells, width) to the view of it."""
    record = Record(root.detail, width, shared)

    @intrinsic
    def attach(typing_context: Any, memory: Any) -> Any:
        def emit(context: Any, builder: Any, sig: Any, values: Any) -> Any:
            # Or spilled vectors would straddle cache lines. llvmlite writes it only beside a named attribute.
            builder.function.attributes.alignstack = 64
            builder.function.attributes.add("nounwind")
            data = context.make_array(memory)(context, builder, values[0]).data
            return _pack(builder, builder.bitcast(data, context.get_value_type(record.number).as_pointer()), _INDEX(0))

        return record(memory), emit

    return attach
