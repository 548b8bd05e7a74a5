title: Judge
brief: Rules by the rubric, in a fresh context, and never argues.
