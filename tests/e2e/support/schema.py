"""Checks messages against proto/schema.

The published schemas let a result gain members. Tests are stricter: a member that the schema does
not list is an error, so that nothing goes undocumented. To that end each schema is flattened, with
its references and `allOf` merged in, and every object that lists its members is closed.
"""
import functools
import json

import jsonschema

from . import paths

SUBSCHEMA = ("items", "additionalProperties")
SUBSCHEMA_LISTS = ("anyOf", "oneOf", "prefixItems")


@functools.cache
def _document(name):
    return json.loads((paths.SCHEMAS / name).read_text())


def _lookup(reference, base):
    name, _, pointer = reference.partition("#")
    node = _document(name or base)
    for step in pointer.split("/")[1:]:
        node = node[step]
    return node, name or base


def _merge(into, other):
    for key, value in other.items():
        if key == "required":
            into[key] = sorted({*into.get(key, ()), *value})
        elif key in ("properties", "items") and isinstance(into.get(key), dict):
            _merge_nested(into, key, value)
        else:
            into[key] = value
    return into


def _merge_nested(into, key, value):
    if key == "items":
        _merge(into[key], value)
        return
    for name, member in value.items():
        _merge(into[key].setdefault(name, {}), member)


def _flatten(node, base):
    if not isinstance(node, dict):
        return node
    own = {key: value for key, value in node.items()
           if key not in ("$ref", "allOf", "description", "unevaluatedProperties")}
    for key in own.keys() & SUBSCHEMA:
        own[key] = _flatten(own[key], base)
    for key in own.keys() & SUBSCHEMA_LISTS:
        own[key] = [_flatten(choice, base) for choice in own[key]]
    if "properties" in own:
        own["properties"] = {name: _flatten(member, base)
                             for name, member in own["properties"].items()}
    flat = _flatten(*_lookup(node["$ref"], base)) if "$ref" in node else {}
    for part in node.get("allOf", ()):
        _merge(flat, _flatten(part, base))
    return _merge(flat, own)


def _close(node):
    if not isinstance(node, dict):
        return node
    if "properties" in node:
        node.setdefault("additionalProperties", False)
    for child in [*node.get("properties", {}).values(), *map(node.get, SUBSCHEMA),
                  *(choice for key in SUBSCHEMA_LISTS for choice in node.get(key, ()))]:
        _close(child)
    return node


@functools.cache
def _validator(method, part):
    schema = _close(_flatten(*_lookup(f"{method}.json#/$defs/{part}", None)))
    return jsonschema.Draft202012Validator(schema)


def validate(method, value, part="result"):
    """Fails unless `value` fits $defs/`part` of the method's schema. Returns `value`."""
    for error in _validator(method, part).iter_errors(value):
        where = "/".join(map(str, error.absolute_path))
        raise AssertionError(f"{method} {part} breaks its schema at /{where}: {error.message}")
    return value


def validate_message(message, method=None):
    """Checks a line from the daemon: a reply to `method`, an error or a notification."""
    assert message.get("jsonrpc") == "2.0", message
    members = message.keys() - {"jsonrpc"}
    if "method" in message:
        assert members == {"method", "params"}, message
    elif "error" in message:
        assert members == {"id", "error"}, message
        error = message["error"]
        assert isinstance(error["code"], int) and error["message"], message
        assert isinstance(error["data"]["kind"], str), message
    else:
        assert members == {"id", "result"}, message
        if method:
            validate(method, message["result"])
    return message


def parse(text):
    """JSON, without the leniency of Python: no NaN, no Infinity, no repeated member."""
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    def unique(pairs):
        members = dict(pairs)
        assert len(members) == len(pairs), f"a member is repeated in {pairs}"
        return members

    return json.loads(text, parse_constant=refuse, object_pairs_hook=unique)
