"""Tables: their files in and out, and the values in their columns."""
