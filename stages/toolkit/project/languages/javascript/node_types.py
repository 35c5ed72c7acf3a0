"""What the node types of JavaScript's grammar mean."""

from stages.toolkit.syntax.node_types import NodeTypes

NODE_TYPES = NodeTypes(
    ignored=("=>", "`", "async", "const", "function", "let", "type_annotation", "var"),
    transparent=("decorator", "expression_statement", "parenthesized_expression", "required_parameter"),
    type_casts=("as_expression", "non_null_expression", "satisfies_expression"),
    names=("identifier", "type_identifier"),
    numbers=("number",),
    members=("member_expression",),
    indexes=("subscript_expression",),
    attributes=("decorator",),
    shared_kinds={
        "statement_block": "block",
        "call_expression": "call",
        "array": "list",
        "object": "list",
        "set": "list",
        "arrow_function": "function",
        "function_expression": "function",
        "function_declaration": "function",
        "lexical_declaration": "declaration",
        "variable_declaration": "declaration",
    },
    targets={
        "assignment_expression": "left",
        "augmented_assignment_expression": "left",
        "for_in_statement": "left",
        "variable_declarator": "name",
        "function_declaration": "name",
        "class_declaration": "name",
        "import_statement": "name",
    },
    rows={"for_in_statement": "right"},
    type_annotations={},
    shorthands={"shorthand_property_identifier": "pair", "shorthand_property_identifier_pattern": "pair_pattern"},
)
