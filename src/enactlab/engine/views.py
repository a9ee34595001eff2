"""Views of a trial's cells for compiled code: `s.x` and `s.y[i]` are loads and stores at fixed offsets.

Names, lengths and connections live in the types, and nothing is reference-counted.
"""

import hashlib
import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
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
from enactlab.engine.lanes import Lane, multiply_add, primitive
from enactlab.engine.layout import Field

_INDEX = cgutils.intp_t
_UNROLL_LIMIT = 400  # connections; past this, straight-line code takes too long to compile


class _View(types.Type):
    """A pointer to cells that are `width` trials wide, and a length."""

    def __init__(self, detail: Any, width: int) -> None:
        self.detail, self.width = detail, width
        self.number = Lane("float", width) if width > 1 else types.float64
        digest = hashlib.sha256(repr(detail).encode()).hexdigest()[:16]
        super().__init__(f"{type(self).__name__.lower()}_{digest}_{width}")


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
            return Vector(field.detail, parent.width)
        case "wiring":
            return Weights(field.detail, parent.width)
        case "record":
            return Record(field.detail, parent.width)
        case "tuple":
            return types.BaseTuple.from_types([_type_of(item, parent) for item in field.detail])
        case "array":
            return types.Array(numba.from_dtype(np.dtype(field.detail[0])), field.detail[1], "C")
    return parent.number


def _cell(builder: Any, view: Any, index: Any) -> Any:
    index = _INDEX(index) if isinstance(index, int) else index
    return builder.gep(builder.extract_value(view, 0), [index], inbounds=True)


def _pack(builder: Any, cells: Any, length: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [cells, length])


def _integer(builder: Any, cell: Any) -> Any:
    """A whole number that is the same in every lane."""
    number = cell.type.pointee
    first = builder.bitcast(cell, getattr(number, "element", number).as_pointer())
    return builder.fptosi(builder.load(first), _INDEX)


def _read(context: Any, builder: Any, parent: _View, view: Any, field: Field) -> Any:
    cell, result = _cell(builder, view, field.offset), _type_of(field, parent)

    def header(k: int) -> Any:
        return _integer(builder, _cell(builder, view, field.offset + k))

    match field.kind:
        case "number":
            return builder.load(cell)
        case "step":
            return header(0)
        case "time":
            return builder.fmul(builder.load(cell), builder.load(_cell(builder, view, 1)))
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
    builder.store(
        context.cast(builder, values[1], given, record.number), _cell(builder, values[0], field.offset)
    )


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
    return builder.load(_item(context, builder, sig, view, index))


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
    more = builder.icmp_signed(
        "<", index, _length(context, builder, types.intp(sig.args[0].vector), iterator.vector)
    )
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(builder.load(_cell(builder, iterator.vector, index)))
        builder.store(builder.add(index, _INDEX(1)), iterator.index)


def _propagate_type(weights: Any, source: Any, target: Any) -> Any:
    if isinstance(weights, Weights) and isinstance(source, Vector) and isinstance(target, Vector):
        if any(i >= (source.detail or 0) or j >= (target.detail or 0) for i, j in weights.detail):
            raise IndexError("a connection leads outside its vectors")
        return types.none(weights, source, target)


def _propagate(context: Any, builder: Any, sig: Any, weights: Any, source: Any, target: Any) -> Any:
    def connect(k: Any, i: Any, j: Any) -> None:
        total = _cell(builder, target, j)
        terms = (
            builder.load(cell) for cell in (_cell(builder, weights, k), _cell(builder, source, i), total)
        )
        builder.store(multiply_add(builder, *terms), total)

    edges = sig.args[0].detail
    if len(edges) <= _UNROLL_LIMIT:
        # One target after another, so that each sum stays in a register.
        for k, (i, j) in sorted(enumerate(edges), key=lambda edge: edge[1][1]):
            connect(k, i, j)
    else:
        ends = ir.Constant(ir.ArrayType(cgutils.int32_t, 2 * len(edges)), np.ravel(edges).tolist())
        table = cgutils.global_constant(builder.module, builder.module.get_unique_name("edges"), ends)
        pairs = builder.bitcast(table, ir.ArrayType(cgutils.int32_t, 2).as_pointer())
        with cgutils.for_range(builder, _INDEX(len(edges))) as loop:
            connect(
                loop.index, *cgutils.unpack_tuple(builder, builder.load(builder.gep(pairs, [loop.index])))
            )
    return context.get_dummy_value()


primitive(ops.propagate, _propagate_type, _propagate, Weights, Vector, Vector)


def attacher(root: Field, width: int) -> Any:
    """A compiled function from an aligned array of shape (cells, width) to the view of it."""
    record = Record(root.detail, width)

    @intrinsic
    def attach(typing_context: Any, memory: Any) -> Any:
        def emit(context: Any, builder: Any, sig: Any, values: Any) -> Any:
            data = context.make_array(memory)(context, builder, values[0]).data
            return _pack(
                builder, builder.bitcast(data, context.get_value_type(record.number).as_pointer()), _INDEX(0)
            )

        return record(memory), emit

    return attach
