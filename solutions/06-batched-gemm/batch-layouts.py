def can_fold(count, m, k, entry_step, row_step, column_step):
    return count == 1 or m == 1 or entry_step == m * row_step
