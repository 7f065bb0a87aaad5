"""`Variable.initialized_value()`, which is one op here and a Switch and Merge in TensorFlow."""

from typing import Any

from numbatf.formats import messages

TYPE = "_InitializedValue"


def expand(node: Any, graph: Any) -> None:
    """Turns our `node` into TensorFlow's Merge, and adds what leads to it to the GraphDef."""
    variable, initial, *controls = node.input
    dtype = node.attr["T"].type

    def add(suffix: str, kind: str, *inputs: str, key: str = "T") -> str:
        name = f"{node.name}/{suffix}"
        graph.node.add(name=name, op=kind, input=inputs).attr[key].type = dtype
        return name

    is_set = add("is_initialized", "IsVariableInitialized", variable, *controls, key="dtype")
    read = add("read", "Identity", add("read/Switch", "RefSwitch", variable, is_set) + ":1")
    node.op, node.attr["N"].i = "Merge", 2
    node.input[:] = [add("Switch", "Switch", initial, is_set), read]


def collapse(nodes: dict[str, Any]) -> None:
    """Replaces each such Merge among `nodes` by our op, and drops the Switches that led to it."""

    def source(node: Any, at: int, *kinds: str) -> Any:
        name = node.input[at] if node is not None and at < len(node.input) else ""
        found = nodes.get(name.partition(":")[0])
        return found if found is not None and found.op in kinds else None

    def tested(switch: Any) -> str | None:
        """The variable that a Switch asks about."""
        identity = source(switch, 1, "Identity")
        test = source(identity or switch, 0 if identity else 1, "IsVariableInitialized")
        return test.input[0] if test is not None and test.input else None

    for merge in [node for node in nodes.values() if node.op == "Merge" and len(node.input) == 2]:
        unset, read = source(merge, 0, "Switch"), source(merge, 1, "Identity")
        is_set = source(read, 0, "RefSwitch")
        variable = tested(unset)
        if variable and variable == tested(is_set) == is_set.input[0]:
            inputs = [variable, unset.input[0]]
            nodes[merge.name] = messages.NodeDef(name=merge.name, op=TYPE, input=inputs)
    switches = [node for node in nodes.values() if node.op in ("Switch", "RefSwitch")]
    spent = {node.name for node in switches if tested(node)}
    if spent:
        names = {
            node.name: {name.lstrip("^").partition(":")[0] for name in node.input}
            for node in nodes.values()
        }
        spent |= {name for name in nodes if nodes[name].op == "Identity" and names[name] & spent}
        if not any(names[name] & spent for name in nodes if name not in spent):
            for name in spent:
                del nodes[name]
