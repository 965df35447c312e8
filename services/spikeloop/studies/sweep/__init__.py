"""Many runs of one recipe that differ in a few numbers, with a row of figures for each.

`points` and `point_table` say which values to try, `family` turns them into recipes, `batch` runs
those in lanes, `workers` and `schedule` spread the batches, and `results` keeps the rows.
"""
