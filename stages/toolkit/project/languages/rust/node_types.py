"""What the node types of Rust's grammar mean."""

from stages.toolkit.syntax.node_types import NodeTypes

NODE_TYPES = NodeTypes(
    ignored=("=>", "async", "const", "let", "mutable_specifier"),
    transparent=("expression_statement", "parenthesized_expression"),
    type_casts=(),
    names=("identifier", "self", "type_identifier"),
    numbers=("integer_literal",),
    members=("field_expression", "scoped_identifier"),
    indexes=("index_expression",),
    attributes=("attribute_item", "inner_attribute_item"),
    shared_kinds={
        "call_expression": "call",
        "macro_invocation": "call",
        "token_tree": "arguments",
        "array_expression": "list",
        "closure_expression": "function",
        "function_item": "function",
    },
    targets={
        "assignment_expression": "left",
        "compound_assignment_expr": "left",
        "const_item": "name",
        "function_item": "name",
        "macro_definition": "name",
        "let_declaration": "pattern",
        "for_expression": "pattern",
        "use_declaration": "argument",
    },
    rows={"for_expression": "value"},
    type_annotations={},
    shorthands={},
)
