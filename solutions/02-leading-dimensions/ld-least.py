def least_lds(transa, transb, m, n, k):
    lda = m if transa == "N" else k
    ldb = k if transb == "N" else n
    return lda, ldb, m
