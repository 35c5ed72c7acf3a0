"""What the node types of Python's grammar mean."""

from stages.toolkit.syntax.node_types import NodeTypes

NODE_TYPES = NodeTypes(
    ignored=("async", "line_continuation", "pass_statement", "string_end", "string_start"),
    transparent=("decorator", "expression_list", "expression_statement", "parenthesized_expression"),
    type_casts=(),
    names=("identifier",),
    numbers=("float", "integer"),
    members=("attribute",),
    indexes=("subscript",),
    attributes=("decorator",),
    shared_kinds={
        "argument_list": "arguments",
        "tuple": "list",
        "dictionary": "list",
        "set": "list",
        "function_definition": "function",
        "lambda": "function",
    },
    targets={
        "assignment": "left",
        "augmented_assignment": "left",
        "for_statement": "left",
        "for_in_clause": "left",
        "named_expression": "name",
        "function_definition": "name",
        "class_definition": "name",
        "import_statement": "name",
        "import_from_statement": "name",
        "as_pattern": "alias",
    },
    rows={"for_statement": "right"},
    type_annotations={"assignment": "type", "function_definition": "return_type"},
    shorthands={},
)
