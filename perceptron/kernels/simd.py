"""A numba SIMD type.

`Lanes` supports arithmetic, so a learning rule runs on it unchanged. Every operation is rounded as
in IEEE 754 and none mixes lanes, so a lane's result does not depend on the width. Compared with
auto-vectorization, explicit vectors compile faster, use the widest registers, and interleave the
dependency chains of several registers.
"""

import operator
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

VECTOR_WIDTH = 8  # lanes in an LLVM vector, which LLVM splits for registers below 512 bits

_INT32 = ir.IntType(32)


class Lanes(types.Type):
    """`width` values of type float64, unsigned or boolean. `width` is 1 or a multiple of 8."""

    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        self.vector_width = min(width, VECTOR_WIDTH)
        self.vector_count = width // self.vector_width
        super().__init__(f"Lanes({element}, {width})")

    def with_element(self, element: Any) -> Lanes:
        return Lanes(element, self.width)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        vector = ir.VectorType(manager.lookup(lanes.element).get_value_type(), lanes.vector_width)
        super().__init__(manager, lanes, ir.ArrayType(vector, lanes.vector_count))  # type: ignore[no-untyped-call]


def _find_lanes_type(*operand_types: Any) -> Any:
    return next(
        (operand_type for operand_type in operand_types if isinstance(operand_type, Lanes)), None
    )


def _unpack_operand(
    context: Any, builder: Any, lanes: Lanes, value: Any, value_type: Any
) -> list[Any]:
    """Return an operand's vectors. A scalar is broadcast to every lane."""
    if isinstance(value_type, Lanes):
        return list(cgutils.unpack_tuple(builder, value))
    undefined = ir.Constant(context.get_value_type(lanes).element, ir.Undefined)
    scalar = context.cast(builder, value, value_type, lanes.element)
    zero_indices = ir.Constant(ir.VectorType(_INT32, lanes.vector_width), None)
    repeated = builder.shuffle_vector(
        builder.insert_element(undefined, scalar, _INT32(0)), undefined, zero_indices
    )
    return [repeated] * lanes.vector_count


def _make_lanewise_emitter(lanes: Lanes, instruction: Callable[..., Any]) -> Callable[..., Any]:
    """Return an IR emitter that applies `instruction(builder, *vectors)` across its operands."""

    def emit_ir(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = map(
            partial(_unpack_operand, context, builder, lanes), values, signature.args, strict=True
        )
        results = [instruction(builder, *vectors) for vectors in zip(*operands, strict=True)]
        return cgutils.pack_array(builder, results)

    return emit_ir


def _call_llvm_intrinsic(name: str, builder: Any, *vectors: Any) -> Any:
    """Call an LLVM intrinsic whose operands and result have the same vector type."""
    vector_type = vectors[0].type
    name = f"llvm.{name}.v{vector_type.count}{vector_type.element.intrinsic_name}"
    function_type = ir.FunctionType(vector_type, [vector_type] * len(vectors))
    return builder.call(
        cgutils.get_or_insert_function(builder.module, function_type, name), vectors
    )


def _define_binary_operator(
    operation: Any, float_method: str, integer_method: str, *relation: str
) -> None:
    """Define a binary operator on `Lanes`, from the names of the IR builder's methods."""

    def infer_type(left: Any, right: Any) -> Any:
        lanes = _find_lanes_type(left, right)
        return lanes and (lanes.with_element(types.boolean) if relation else lanes)

    def lower_operator(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _find_lanes_type(*signature.args)
        method = getattr(
            builder, float_method if lanes.element == types.float64 else integer_method
        )
        emit_ir = _make_lanewise_emitter(
            lanes, lambda _, left, right: method(*relation, left, right)
        )
        return emit_ir(context, builder, signature, values)

    type_callable(operation)(lambda context: infer_type)
    for operand_types in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(operation, *operand_types)(lower_operator)


_define_binary_operator(operator.add, "fadd", "add")
_define_binary_operator(operator.sub, "fsub", "sub")
_define_binary_operator(operator.mul, "fmul", "mul")
_define_binary_operator(operator.truediv, "fdiv", "udiv")
_define_binary_operator(operator.and_, "", "and_")
_define_binary_operator(operator.or_, "", "or_")
_define_binary_operator(operator.xor, "", "xor")
_define_binary_operator(operator.lshift, "", "shl")
_define_binary_operator(operator.rshift, "", "lshr")
_define_binary_operator(operator.lt, "fcmp_ordered", "icmp_unsigned", "<")
_define_binary_operator(operator.le, "fcmp_ordered", "icmp_unsigned", "<=")
_define_binary_operator(operator.gt, "fcmp_ordered", "icmp_unsigned", ">")


def _define_unary_operator(operation: Any, instruction: Callable[..., Any]) -> None:
    def lower_operator(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _make_lanewise_emitter(signature.return_type, instruction)(
            context, builder, signature, values
        )

    type_callable(operation)(lambda context: lambda value: _find_lanes_type(value))
    lower_builtin(operation, Lanes)(lower_operator)


_define_unary_operator(operator.neg, ir.IRBuilder.fneg)
_define_unary_operator(operator.invert, ir.IRBuilder.not_)
_define_unary_operator(abs, partial(_call_llvm_intrinsic, "fabs"))


def _define_intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define a kernel function. `definition` maps types to a signature and an IR emitter."""
    function: Callable[..., Any] = intrinsic(prefer_literal=True)(definition)
    return function


def _get_row_pointers(
    context: Any, builder: Any, array_type: Any, array: Any, row_index: Any, lanes: Lanes
) -> Iterable[Any]:
    """Return pointers to the vectors of a row, in a C-ordered array of shape (rows, lanes)."""
    vector_type = ir.VectorType(context.get_data_type(array_type.dtype), lanes.vector_width)
    data = context.make_array(array_type)(context, builder, array).data
    row_pointer = builder.gep(data, [builder.mul(row_index, row_index.type(lanes.width))])
    vectors = builder.bitcast(row_pointer, vector_type.as_pointer())
    return (builder.gep(vectors, [_INT32(index)]) for index in range(lanes.vector_count))


@_define_intrinsic
def load_row(_: Any, array: Any, row_index: Any, width: Any) -> Any:
    """Load a row of floats or unsigned integers. `width` must be a compile-time constant."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    lanes = Lanes(array.dtype, width.literal_value)

    def emit_ir(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _get_row_pointers(context, builder, array, values[0], values[1], lanes)
        return cgutils.pack_array(builder, [builder.load(pointer, align=1) for pointer in pointers])

    return lanes(array, types.intp, width), emit_ir


@_define_intrinsic
def store_row(_: Any, array: Any, row_index: Any, lanes: Any) -> Any:
    """Store a row. The array's dtype must be the element type of `lanes`."""

    def emit_ir(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers = _get_row_pointers(context, builder, array, values[0], values[1], lanes)
        for pointer, vector in zip(pointers, cgutils.unpack_tuple(builder, values[2]), strict=True):
            builder.store(vector, pointer, align=1)

    return (types.void(array, types.intp, lanes), emit_ir) if array.dtype == lanes.element else None


@_define_intrinsic
def swap_row(_: Any, array: Any, row_index: Any, partner_offsets: Any, width: Any) -> Any:
    """Swap each element of a row with the element of its lane in another row, or in the same.

    The first `width` elements of `partner_offsets` are those rows' indices, times `width`.
    """
    if not isinstance(width, types.IntegerLiteral):
        return None
    lanes = Lanes(array.dtype, width.literal_value)

    def emit_ir(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        offsets = context.make_array(partner_offsets)(context, builder, values[2]).data
        pointers = _get_row_pointers(context, builder, array, values[0], values[1], lanes)
        # Stores limit the speed, so the row is written as vectors.
        for vector_index, pointer in enumerate(pointers):
            vector = ir.Constant(pointer.type.pointee, ir.Undefined)
            row = builder.bitcast(pointer, data.type)
            for index in range(lanes.vector_width):
                lane = _INT32(vector_index * lanes.vector_width + index)
                offset = builder.load(builder.gep(offsets, [lane]))
                partner = builder.gep(builder.gep(data, [offset]), [lane])
                vector = builder.insert_element(vector, builder.load(partner), _INT32(index))
                builder.store(builder.load(builder.gep(row, [_INT32(index)])), partner)
            builder.store(vector, pointer, align=1)

    return types.void(array, types.intp, partner_offsets, width), emit_ir


@_define_intrinsic
def where(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Select `if_true` or `if_false` in each lane. Two scalars give float lanes."""
    lanes = _find_lanes_type(if_true, if_false) or condition.with_element(types.float64)
    return lanes(condition, if_true, if_false), _make_lanewise_emitter(lanes, ir.IRBuilder.select)


@_define_intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return `a * b + c`, with one rounding if the processor has fused multiply-add."""
    lanes = _find_lanes_type(a, b, c)
    return lanes(a, b, c), _make_lanewise_emitter(lanes, partial(_call_llvm_intrinsic, "fmuladd"))


@_define_intrinsic
def count_ones(_: Any, lanes: Any) -> Any:
    """Return the number of set bits in each lane, as floats."""
    float_vector_type = ir.VectorType(ir.DoubleType(), lanes.vector_width)

    def count_bits(builder: Any, bits: Any) -> Any:
        # AVX2 converts only 32-bit integers to floats.
        resize = builder.trunc if lanes.element.bitwidth > 32 else builder.zext
        counts = resize(
            _call_llvm_intrinsic("ctpop", builder, bits), ir.VectorType(_INT32, lanes.vector_width)
        )
        return builder.sitofp(counts, float_vector_type)

    return lanes.with_element(types.float64)(lanes), _make_lanewise_emitter(lanes, count_bits)


@_define_intrinsic
def widen(_: Any, lanes: Any) -> Any:
    """Convert unsigned lanes to uint64."""
    target_type = ir.VectorType(ir.IntType(64), lanes.vector_width)
    emit_ir = _make_lanewise_emitter(lanes, lambda builder, bits: builder.zext(bits, target_type))
    return lanes.with_element(types.uint64)(lanes), emit_ir


@_define_intrinsic
def select_by_top_bit(_: Any, pair: Any, bits: Any) -> Any:
    """Return `pair[bit]` for the most significant bit of each lane. `pair` is two floats."""
    lanes = bits.with_element(types.float64)

    def emit_ir(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(pair)(context, builder, values[0]).data

        def load_element(index: Any) -> Any:
            element = builder.load(builder.gep(data, [index]))
            return _unpack_operand(context, builder, lanes, element, types.float64)[0]

        def select_element(vector: Any) -> Any:
            if lanes.width == 1:  # a scalar `select` would compile to an unpredictable branch
                scalar = builder.extract_element(vector, _INT32(0))
                return load_element(builder.lshr(scalar, scalar.type(63)))
            is_set = builder.icmp_signed("<", vector, vector.type(None))
            return builder.select(is_set, load_element(_INT32(1)), load_element(_INT32(0)))

        vectors = cgutils.unpack_tuple(builder, values[1])
        return cgutils.pack_array(builder, [select_element(vector) for vector in vectors])

    return lanes(pair, bits), emit_ir


@_define_intrinsic
def apply_function(_: Any, name: Any, lanes: Any) -> Any:
    """Apply the LLVM intrinsic with the constant `name`, such as "exp"."""
    if not isinstance(name, types.StringLiteral):
        return None

    def emit_ir(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = partial(_call_llvm_intrinsic, name.literal_value, builder)
        return cgutils.pack_array(
            builder, [*map(function, cgutils.unpack_tuple(builder, values[1]))]
        )

    return lanes(name, lanes), emit_ir


@_define_intrinsic
def call_address(_: Any, address: Any) -> Any:
    """Call the C function at `address`, which has no arguments and no result."""

    def emit_ir(context: Any, builder: Any, signature: Any, values: Any) -> None:
        function_type = ir.FunctionType(ir.VoidType(), [])
        builder.call(builder.inttoptr(values[0], function_type.as_pointer()), [])

    return types.void(address), emit_ir


@_define_intrinsic
def reinterpret(_: Any, lanes: Any) -> Any:
    """Bit-cast float64 lanes to uint64, or the reverse."""
    is_float = lanes.element == types.float64
    target_type = ir.VectorType(ir.IntType(64) if is_float else ir.DoubleType(), lanes.vector_width)
    emit_ir = _make_lanewise_emitter(
        lanes, lambda builder, vector: builder.bitcast(vector, target_type)
    )
    return lanes.with_element(types.uint64 if is_float else types.float64)(lanes), emit_ir


@_define_intrinsic
def all_lanes(_: Any, condition: Any) -> Any:
    """Return whether `condition` is true in all lanes."""

    def emit_ir(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        conjunction = reduce(builder.and_, cgutils.unpack_tuple(builder, values[0]))
        bits = builder.bitcast(conjunction, ir.IntType(condition.vector_width))
        return builder.icmp_signed("==", bits, bits.type(-1))

    return types.boolean(condition), emit_ir


@_define_intrinsic
def allocate_lanes(_: Any, count: Any, prototype: Any) -> Any:
    """Allocate a stack array of a constant `count` of values of the type of `prototype`."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def emit_ir(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(
            builder, context.get_value_type(prototype), size=count.literal_value
        )

    return types.CPointer(prototype)(count, prototype), emit_ir
