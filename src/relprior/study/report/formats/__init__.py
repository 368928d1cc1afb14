"""The files that go into a paper: a plot as SVG and PDF, and a table as CSV and LaTeX."""
