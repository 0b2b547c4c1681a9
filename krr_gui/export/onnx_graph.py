"""A model as an ONNX graph in float64. The kernel's formula is traced, so it is not written a second time."""

import itertools
import json
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import NodeProto, TensorProto, helper, numpy_helper

from krr_gui.core.chances import chance
from krr_gui.core.scaling.reshaping import reshaped
from krr_gui.core.trained import TrainedModel

OPSET = 19
IR_VERSION = 9
_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "exp": "Exp",
    "sqrt": "Sqrt",
    "absolute": "Abs",
    "sin": "Sin",
    "log": "Log",
    "sign": "Sign",
    "minimum": "Min",
    "maximum": "Max",
    "power": "Pow",
    "matmul": "MatMul",
}


class _Graph:
    def __init__(self, counter: Iterator[int], constants: list[TensorProto]) -> None:
        self.counter = counter
        self.constants = constants
        self.nodes: list[NodeProto] = []

    def _name(self, operand: Any) -> str:
        if isinstance(operand, _Value):
            return operand.name
        array = operand if isinstance(operand, np.ndarray) else np.array(operand, float)
        self.constants.append(numpy_helper.from_array(array, f"constant{next(self.counter)}"))
        return str(self.constants[-1].name)

    def add(self, operator: str, *operands: Any, output: str = "", **attributes: Any) -> "_Value":
        output = output or f"{operator}{next(self.counter)}"
        self.nodes.append(helper.make_node(operator, list(map(self._name, operands)), [output], **attributes))
        return _Value(self, output)


class _Value(NDArrayOperatorsMixin):
    """Stands in for an array, and records what numpy is asked to do with it."""

    def __init__(self, graph: _Graph, name: str) -> None:
        self.graph = graph
        self.name = name

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> "_Value":
        if ufunc is np.arcsinh:  # runtimes have it only in float32
            size: Any = abs(self)
            return cast(_Value, np.sign(self) * np.log(size + np.sqrt(size * size + 1)))
        return self.graph.add(_OPERATORS[ufunc.__name__], *operands)

    def take(self, indices: Any, axis: int) -> "_Value":
        return self.graph.add("Gather", self, np.asarray(indices, np.int64), axis=axis)

    def sum(self, axis: int, keepdims: bool = False) -> "_Value":
        return self.graph.add("ReduceSum", self, np.array([axis], np.int64), keepdims=int(keepdims))


def _features(model: TrainedModel, graph: _Graph) -> Any:
    preparation = model.preparation
    is_category = preparation.is_category
    coded = preparation.is_category[preparation.owner]
    parts = []
    if not is_category.all():
        numbers = _Value(graph, "numbers")
        gaps = graph.add("IsNaN", numbers)
        for codes in model.missing_numbers[:, ~is_category]:
            gaps = graph.add("Or", gaps, graph.add("Equal", numbers, codes))
        is_filled = graph.add("Or", gaps, preparation.constant[~is_category])
        values = graph.add("Where", is_filled, preparation.fill[~is_category], numbers)
        if (knee := preparation.knee[~is_category]).any():
            shaped = reshaped(values, preparation.anchor[~is_category], np.where(knee > 0, knee, 1))
            values = graph.add("Where", knee > 0, shaped, values)
        if preparation.pretreatment:
            channels = (np.cumsum(~is_category) - 1)[preparation.channels]
            places = np.arange(np.count_nonzero(~is_category))
            places[channels] = len(places) + np.arange(len(channels))
            treated = preparation.pretreatment.apply(values.take(channels, axis=1))
            values = graph.add("Concat", values, treated, axis=1).take(places, axis=1)
        parts.append(values)
        if preparation.marked.any():
            marks = graph.add("Cast", gaps, to=TensorProto.DOUBLE)
            parts.append(marks.take(np.flatnonzero(preparation.marked[~is_category]), axis=1))
    if is_category.any():
        places = (np.cumsum(is_category, dtype=np.int64) - 1)[preparation.owner[coded]]
        levels = np.array([level for item in model.inputs for level in item.levels], object)
        matches = graph.add("Equal", graph.add("Gather", _Value(graph, "categories"), places, axis=1), levels)
        matches = graph.add("Or", matches, preparation.constant[preparation.owner[coded]])
        parts.append(graph.add("Cast", matches, to=TensorProto.DOUBLE))
    order = np.argsort(np.lexsort((~preparation.is_value, coded))).astype(np.int64)
    return (
        graph.add("Gather", graph.add("Concat", *parts, axis=1), order, axis=1) - preparation.shift
    ) / preparation.scale


def model_onnx(model: TrainedModel) -> bytes:
    graph = _Graph(itertools.count(), [])
    centers, weights, kernel = model.terms
    stretch = kernel.exported(np.ones(centers.shape[1]))
    # One row at a time, so that memory stays small and distances are exact differences.
    body = _Graph(graph.counter, graph.constants)
    values = kernel.trace(centers * stretch, _Value(body, "row"))
    body.add("MatMul", values, weights[:, None], output="sum")
    tensor = helper.make_tensor_value_info
    double = TensorProto.DOUBLE
    per_row = helper.make_graph(
        body.nodes, "one row", [tensor("row", double, [len(stretch)])], [tensor("sum", double, [1])]
    )
    sums = graph.add("Scan", _features(model, graph) * stretch, body=per_row, num_scan_inputs=1)
    prediction = graph.add("Identity", model.target.decode(sums + model.bias), output="prediction")
    outputs = {"prediction": double}
    if model.target.is_binary:
        graph.add("Identity", chance(prediction, model.target.odds), output="probability")
        places = graph.add("Cast", graph.add("Greater", prediction, model.target.deciding_score), to=TensorProto.INT64)
        graph.add("Gather", np.array(list(map(str, model.target.classes)), object), places, output="label")
        outputs |= {"probability": double, "label": TensorProto.STRING}

    groups = {
        "numbers": (double, [item.name for item in model.inputs if item.kind != "category"]),
        "categories": (TensorProto.STRING, [item.name for item in model.inputs if item.kind == "category"]),
    }
    inputs = [tensor(group, element, ["rows", len(names)]) for group, (element, names) in groups.items() if names]
    whole = helper.make_graph(
        graph.nodes,
        "kernel ridge regression",
        inputs,
        [tensor(*each, ["rows", 1]) for each in outputs.items()],
        graph.constants,
    )
    exported = helper.make_model(
        whole, producer_name="krr-gui", opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
    )
    helper.set_model_props(
        exported, {"target": model.target.name, **{group: json.dumps(names) for group, (_, names) in groups.items()}}
    )
    return bytes(exported.SerializeToString())
