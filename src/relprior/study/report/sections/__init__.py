"""The sections of the report, each a module here and a template of the same name.

A module has a `TITLE`, and `context(results)`, which returns the variables of its template, or
None if the results do not support the section.

A plot is an `exhibits.Plot`, such as `Plot("subject", title, note, accuracy_by_case(...))`, and a
table is an `exhibits.Table` of entries. The template shows one with `show_plot` or `show_table`
from parts.html, which also export it. A table with markup of its own calls `downloads` instead.

The report opens with the first plot in the context of the first section that has one.
"""
