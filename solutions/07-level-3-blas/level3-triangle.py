def as_read(memory, n, lda, uplo, diag):
    stored = memory.reshape(n, lda).T[:n]
    matrix = np.tril(stored) if uplo == "L" else np.triu(stored)
    if diag == "U":
        np.fill_diagonal(matrix, 1)
    return matrix
