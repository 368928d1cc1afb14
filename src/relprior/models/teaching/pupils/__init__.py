"""Each kind of model as the pupil of a rule: how it reads rows, and how it is trained again."""
