"""What the node types of Java's grammar mean."""

from stages.toolkit.syntax.node_types import NodeTypes

NODE_TYPES = NodeTypes(
    ignored=("final",),
    transparent=("expression_statement", "parenthesized_expression"),
    type_casts=(),
    names=("identifier", "type_identifier"),
    numbers=("decimal_integer_literal",),
    members=("field_access",),
    indexes=("array_access",),
    attributes=("annotation",),
    shared_kinds={
        "method_invocation": "call",
        "argument_list": "arguments",
        "lambda_expression": "function",
        "array_initializer": "list",
    },
    targets={
        "assignment_expression": "left",
        "variable_declarator": "name",
        "enhanced_for_statement": "name",
        "class_declaration": "name",
    },
    rows={"enhanced_for_statement": "value"},
    type_annotations={},
    shorthands={},
)
