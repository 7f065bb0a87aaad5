"""Builds message classes from schema.txt.

They live in a descriptor pool of their own, so real TensorFlow can share the process.
"""

import re
from importlib import resources
from typing import Any

from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

_Field = descriptor_pb2.FieldDescriptorProto
_PACKAGE = "tensorflow"


def _add_field(message: Any, path: str, number: str, name: str, kind: str) -> None:
    kind, _, oneof = kind.partition("|")
    repeats, kind = kind.startswith(("*", "map<")), kind.lstrip("*")
    if kind.startswith("map<"):
        entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
        entry.options.map_entry = True
        key, value = kind[4:-1].split(":")
        kind = f"{path}.{entry.name}"
        _add_field(entry, kind, "1", "key", key)
        _add_field(entry, kind, "2", "value", value)
    label = _Field.LABEL_REPEATED if repeats else _Field.LABEL_OPTIONAL
    field = message.field.add(name=name, number=int(number), label=label)
    if kind.islower():
        field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
    else:
        field.type_name = ".google.protobuf.Any" if kind == "Any" else f".{_PACKAGE}.{kind}"
    if oneof:
        if not any(group.name == oneof for group in message.oneof_decl):
            message.oneof_decl.add(name=oneof)
        field.oneof_index = [group.name for group in message.oneof_decl].index(oneof)


def _parse(text: str) -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="numbatf", package=_PACKAGE, syntax="proto3")
    file.dependency.append(any_pb2.DESCRIPTOR.name)
    messages: dict[str, Any] = {}
    for is_enum, path, body in re.findall(r"^(enum )?([\w.]+):(.*(?:\n .*)*)", text, re.MULTILINE):
        outer, _, name = path.rpartition(".")
        items = [item.split() for item in body.split(",") if item.strip()]
        if is_enum:
            enum = (messages[outer] if outer else file).enum_type.add(name=name)
            # Protobuf wants the default, zero, first.
            for number, label in sorted(items, key=lambda item: item[0] != "0"):
                enum.value.add(name=label, number=int(number))
        else:
            siblings = messages[outer].nested_type if outer else file.message_type
            messages[path] = siblings.add(name=name)
            for item in items:
                _add_field(messages[path], path, *item)
    return file


def _class_of(descriptor: Any) -> Any:
    kind = message_factory.GetMessageClass(descriptor)
    kind.__module__ = "numbatf.formats.messages"
    kind.__qualname__ = descriptor.full_name.removeprefix(f"{_PACKAGE}.")
    fields = ", ".join(field.name for field in descriptor.fields) or "none"
    kind.__doc__ = f"The protocol buffer {descriptor.full_name}. Its fields: {fields}."
    # Protobuf's own way to copy a nested message looks for its class in the default pool.
    kind.__reduce__ = lambda self: (type(self), (), self.__getstate__())
    kind.__str__ = text_format.MessageToString  # which sorts the keys of maps
    for nested in descriptor.nested_types:
        setattr(kind, nested.name, _class_of(nested))
    return kind


_POOL = descriptor_pool.DescriptorPool()
_POOL.AddSerializedFile(any_pb2.DESCRIPTOR.serialized_pb)
_FILE = _POOL.AddSerializedFile(
    _parse(resources.files(__package__).joinpath("schema.txt").read_text()).SerializeToString()
)
CLASSES = {name: _class_of(found) for name, found in _FILE.message_types_by_name.items()}
ENUMS: dict[str, Any] = {}
"""The enums outside any message, and their values, such as DT_FLOAT."""
for _name, _enum in _FILE.enum_types_by_name.items():
    ENUMS |= {_name: EnumTypeWrapper(_enum), **{item.name: item.number for item in _enum.values}}
