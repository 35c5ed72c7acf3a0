"""What the node types of Go's grammar mean."""

from stages.toolkit.syntax.node_types import NodeTypes

NODE_TYPES = NodeTypes(
    ignored=("const", "var"),
    transparent=("expression_list", "expression_statement", "literal_element", "parenthesized_expression"),
    type_casts=(),
    names=("identifier", "type_identifier"),
    numbers=("int_literal",),
    members=("selector_expression",),
    indexes=("index_expression",),
    attributes=(),
    shared_kinds={
        "statement_list": "block",
        "call_expression": "call",
        "argument_list": "arguments",
        "literal_value": "list",
        "func_literal": "function",
        "function_declaration": "function",
    },
    targets={
        "assignment_statement": "left",
        "short_var_declaration": "left",
        "range_clause": "left",
        "var_spec": "name",
        "const_spec": "name",
        "function_declaration": "name",
    },
    rows={"range_clause": "right"},
    type_annotations={},
    shorthands={},
)
