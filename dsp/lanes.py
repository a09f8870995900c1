"""Lanes: a fixed number of float32 values that a kernel keeps in vector registers.

They add, subtract, multiply and divide with each other and with numbers, lane by lane, on any
processor. A width is a constant multiple of LANES. Positions count through a contiguous array as
if it were flat, and are not checked.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

Lanes = Any
LANES = 8  # the width of one AVX register, or of two on Arm

intrinsic: Callable[..., Any] = extending.intrinsic(prefer_literal=True)


_REGISTER = ir.VectorType(ir.FloatType(), LANES)


class _Type(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Lanes{width}")
        self.registers, spare = divmod(width, LANES)
        assert not spare


@extending.register_model(_Type)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Type) -> None:
        # As one long vector, LLVM would split a width like 24 into single numbers in every loop.
        super().__init__(manager, kind, ir.ArrayType(_REGISTER, kind.registers))


def _lanes_among(*kinds: Any) -> Any:
    widths = {kind for kind in kinds if isinstance(kind, _Type)}
    return widths.pop() if len(widths) == 1 else None


def _register(builder: Any, numbers: list[Any]) -> Any:
    register = _REGISTER(ir.Undefined)
    for lane, number in enumerate(numbers):
        register = builder.insert_element(register, number, cgutils.int32_t(lane))
    return register


def lanewise(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Code that applies `operation(builder, *registers)`, with each number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def registers(value: Any, kind: Any) -> list[Any]:
            if isinstance(kind, _Type):
                return list(cgutils.unpack_tuple(builder, value))
            number = context.cast(builder, value, kind, types.float32)
            return [_register(builder, [number] * LANES)] * signature.return_type.registers

        operands = zip(*map(registers, values, signature.args), strict=True)
        return cgutils.pack_array(builder, [operation(builder, *each) for each in operands])

    return generate


def _llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, fastmath=["reassoc"])


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    assert kind.dtype == types.float32 and kind.layout == "C"
    return builder.gep(context.make_array(kind)(context, builder, array).data, [position])


def _places(builder: Any, address: Any, kind: _Type) -> list[Any]:
    first = builder.bitcast(address, _REGISTER.as_pointer())
    return [builder.gep(first, [cgutils.int32_t(i)]) for i in range(kind.registers)]


for _name in ("add", "sub", "mul", "truediv"):
    _code = lanewise(getattr(ir.IRBuilder, "f" + _name[-3:]))
    for _operator in (getattr(operator, _name), getattr(operator, "i" + _name)):
        extending.type_callable(_operator)(lambda _: lambda left, right: _lanes_among(left, right))
        for _pair in ((_Type, _Type), (_Type, types.Number), (types.Number, _Type)):
            extending.lower_builtin(_operator, *_pair)(_code)


@intrinsic
def spread(_: Any, number: Any, width: Any) -> Any:
    """`number` in each of `width` lanes."""
    return _Type(width.literal_value)(number, width), lanewise(lambda _, lanes, __: lanes)


@intrinsic
def load(_: Any, array: Any, start: Any, width: Any) -> Any:
    """`array[start : start + width]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, *values[:2])
        places = _places(builder, address, signature.return_type)
        return cgutils.pack_array(builder, [builder.load(place, align=4) for place in places])

    return _Type(width.literal_value)(array, types.intp, width), generate


@intrinsic
def gather(_: Any, array: Any, start: Any, step: Any, count: Any) -> Any:
    """`array[start::step][:count]` in LANES lanes, of which any spare ones repeat the last."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, position, stride, wanted = values
        numbers = []
        for lane in range(1, LANES + 1):
            numbers.append(builder.load(_address(context, builder, array, data, position)))
            more = builder.icmp_signed("<", wanted.type(lane), wanted)
            position = builder.add(position, builder.select(more, stride, stride.type(0)))
        return cgutils.pack_array(builder, [_register(builder, numbers)])

    return _Type(LANES)(array, types.intp, types.intp, types.intp), generate


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`array[start : start + width] = lanes`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        places = _places(builder, _address(context, builder, array, *values[:2]), lanes)
        for i, place in enumerate(places):
            builder.store(builder.extract_value(values[2], i), place, align=4)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start to bring `array[position]` into the second-level cache. It need not exist."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        arguments = [address, *map(cgutils.int32_t, (0, 2, 1))]  # to read, soon, as data
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments
        )

    return types.void(array, types.intp), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of all lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = reduce(builder.fadd, cgutils.unpack_tuple(builder, values[0]))
        return _llvm(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(-0.0), sums)

    return types.float32(lanes), generate


@intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lanewise(lambda builder, x: _llvm(builder, "sqrt", x.type, x))


@intrinsic
def absolute(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lanewise(lambda builder, x: _llvm(builder, "fabs", x.type, x))


def _choose(builder: Any, left: Any, right: Any, if_less: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), if_less, otherwise)


@intrinsic
def where_less(_: Any, left: Any, right: Any, if_less: Any, otherwise: Any) -> Any:
    """`np.where(left < right, if_less, otherwise)`."""
    return _lanes_among(left, right)(left, right, if_less, otherwise), lanewise(_choose)


@intrinsic
def minimum(_: Any, lanes: Any, other: Any) -> Any:
    return lanes(lanes, other), lanewise(lambda builder, x, y: _choose(builder, x, y, x, y))


@intrinsic
def maximum(_: Any, lanes: Any, other: Any) -> Any:
    return lanes(lanes, other), lanewise(lambda builder, x, y: _choose(builder, y, x, x, y))
