"""Builds and takes apart the commonest nodes of a `CodeTree`."""

from stages.toolkit.syntax.code_tree import CodeTree


def word(text: str) -> CodeTree:
    return CodeTree("word", text)


def call(name: str, *arguments: CodeTree) -> CodeTree:
    return CodeTree("call", parts=(CodeTree("name", name), CodeTree("arguments", parts=arguments)))


def call_parts(tree: CodeTree) -> tuple[str, tuple[CodeTree, ...]]:
    """The dotted name that is called, and the arguments. Anything but a call gives an empty name."""
    if tree.kind != "call" or len(tree.parts) != 2:
        return "", ()
    return tree.parts[0].text, tree.parts[1].parts


def keyword_of(argument: CodeTree) -> str:
    """The name of a keyword argument, or an empty string."""
    return argument.parts[0].text if argument.kind == "keyword_argument" else ""
