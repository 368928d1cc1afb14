"""The language of rules about a row: from text, through tokens and operands, to a tree."""
